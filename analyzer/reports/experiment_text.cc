#include "analyzer/reports/experiment_text.h"

#include "analyzer/reports/document.h"
#include "lib/text/escaping.h"
#include "lib/text/plain_text.h"

namespace cutriage::analyzer {
namespace {

using Lines = std::vector<std::string>;

constexpr std::size_t verdict_width = 14;
constexpr std::size_t longest_change = 120;
constexpr std::size_t longest_detail = 300;
constexpr std::size_t most_command_lines = 6;

void add_paragraph(std::string lead, const std::string& text, std::size_t width, Lines& lines) {
  for (const std::string& line : wrap(printable(text), width - lead.size())) {
    lines.push_back(lead + line);
    lead.assign(lead.size(), ' ');
  }
}

std::string title_of(const Experiment& experiment) {
  const std::string change = shorten(printable(experiment.change), longest_change);
  const bool says_all =
      change.find(printable(experiment.suspect)) != std::string::npos && experiment.id.empty();
  return says_all ? change : experiment.suspect + ": " + change;
}

}  // namespace

Lines experiment_lines(const Report& report, std::size_t width) {
  Lines lines;
  if (report.confirmation) add_paragraph("", report.confirmation->summary, width, lines);
  for (const Experiment& each : report.experiments) {
    std::string lead(name_of(each.verdict));
    lead.resize(verdict_width, ' ');
    add_paragraph(lead, title_of(each), width, lines);
    const std::string count = each.failures == 0 ? ""
                                                 : std::to_string(each.failures) + " of " +
                                                       std::to_string(each.runs) + " failed. ";
    add_paragraph(std::string(verdict_width, ' '),
                  count + shorten(printable(each.detail), longest_detail), width, lines);
  }
  return lines;
}

Lines untested_lines(const Report& report, std::size_t width) {
  Lines lines;
  if (!report.confirmation) return lines;
  for (const UntestedSuspect& each : report.confirmation->untested)
    add_paragraph("", each.suspect + ": " + each.how, width, lines);
  return lines;
}

Lines proving_lines(const Report& report, std::size_t width) {
  constexpr std::string_view goes_on = " \\";
  Lines lines;
  for (const std::string& each : report.prove_it) {
    const std::string word = shell_word(each);
    if (lines.empty()) {
      lines.push_back(word);
    } else if (width_of(lines.back()) + 1 + width_of(word) + goes_on.size() <= width) {
      lines.back().append(" ").append(word);
    } else {
      lines.back() += goes_on;
      lines.push_back("  " + word);
    }
    // A part of a command would be another command.
    if (lines.size() > most_command_lines || width_of(word) > 2 * width)
      return {"cutriage confirm -- COMMAND"};
  }
  return lines;
}

std::string failureless_text(const Report& report) {
  const Confirmation confirmation = report.confirmation.value_or(Confirmation());
  List plan{.numbered = true};
  for (const Experiment& each : report.experiments)
    plan.items.push_back(title_of(each) + (each.detail.empty() ? "" : ". " + each.detail));
  Properties rest;
  for (const UntestedSuspect& each : confirmation.untested)
    rest.items.emplace_back("untested", each.suspect + ": " + each.how);
  rest.items.emplace_back("details", confirmation.folder);
  return render_text(Document{confirmation.summary, {plan, rest}});
}

}  // namespace cutriage::analyzer
