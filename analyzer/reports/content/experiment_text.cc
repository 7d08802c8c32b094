// The experiments of cutriage confirm.

#include <fmt/format.h>

#include "analyzer/reports/content/content.h"
#include "lib/text/escaping.h"
#include "lib/text/plain_text.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t verdict_width = 14;
constexpr std::size_t longest_change = 120;
constexpr std::size_t longest_detail = 300;
constexpr std::size_t most_command_lines = 6;

std::string out_of(int failures, int runs) {
  return runs == 0 ? "not run" : fmt::format("{} of {}", failures, runs);
}

std::string experiment_title(const Experiment& experiment) {
  const std::string change = brief(experiment.change, longest_change);
  const bool says_all = contains(change, printable(experiment.suspect)) && experiment.id.empty();
  return says_all ? change : experiment.suspect + ": " + change;
}

}  // namespace

Lines experiment_lines(const Report& report, std::size_t width) {
  Lines lines;
  if (report.confirmation) add_paragraph(lines, "", printable(report.confirmation->summary), width);
  for (const Experiment& each : report.experiments) {
    add_paragraph(lines, fmt::format("{:<{}}", name_of(each.verdict), verdict_width),
                  printable(experiment_title(each)), width);
    const std::string count =
        each.failures == 0 ? "" : out_of(each.failures, each.runs) + " failed. ";
    add_paragraph(lines, std::string(verdict_width, ' '),
                  count + brief(each.detail, longest_detail), width);
  }
  return lines;
}

Lines untested_lines(const Report& report, std::size_t width) {
  Lines lines;
  if (!report.confirmation) return lines;
  for (const UntestedSuspect& each : report.confirmation->untested)
    add_paragraph(lines, "", printable(each.suspect + ": " + each.how), width);
  return lines;
}

Parts experiment_parts(const Report& report) {
  Table table{{{"Suspect"},
               {"Verdict"},
               {"Change", Column::code},
               {"Runs failed", Column::number},
               {"Why"}}};
  if (report.confirmation && report.confirmation->baseline.runs != 0) {
    const Baseline& baseline = report.confirmation->baseline;
    table.rows.push_back({"(unchanged)", "", "", out_of(baseline.failures, baseline.runs), ""});
  }
  for (const Experiment& each : report.experiments) {
    const std::string verdict(each.runs == 0 ? "" : name_of(each.verdict));
    table.rows.push_back({each.suspect, verdict, brief(each.change, 300),
                          out_of(each.failures, each.runs), brief(each.detail, longest_item)});
  }
  if (!report.confirmation) return table.rows.empty() ? Parts() : Parts{table};
  List untested;
  for (const UntestedSuspect& each : report.confirmation->untested)
    untested.items.push_back("Not tested: " + each.suspect + ". " + each.how);
  return {table, untested, Properties{{{"The runs are in", report.confirmation->folder}}}};
}

std::string experiment_verdicts(const Report& report) {
  std::string verdicts;
  for (const Experiment& each : report.experiments) {
    if (each.runs != 0)
      add_to_list(verdicts, fmt::format("{} {}", each.suspect, name_of(each.verdict)));
  }
  return verdicts;
}

Lines proving_lines(const Report& report, std::size_t width) {
  constexpr std::string_view continuation = " \\";
  Lines lines;
  for (const std::string& each : report.prove_it) {
    const std::string word = shell_word(each);
    if (lines.empty()) {
      lines.push_back(word);
    } else if (width_of(lines.back()) + 1 + width_of(word) + continuation.size() <= width) {
      lines.back().append(" ").append(word);
    } else {
      lines.back() += continuation;
      lines.push_back("  " + word);
    }
    // A command that is cut short would do something else.
    if (lines.size() > most_command_lines || width_of(word) > 2 * width)
      return {"cutriage confirm -- COMMAND"};
  }
  return lines;
}

Document experiment_plan(const Report& report) {
  const Confirmation confirmation = report.confirmation.value_or(Confirmation());
  List plan{.numbered = true};
  for (const Experiment& each : report.experiments)
    plan.items.push_back(experiment_title(each) + (each.detail.empty() ? "" : ". " + each.detail));
  Properties rest;
  for (const UntestedSuspect& each : confirmation.untested)
    rest.items.emplace_back("untested", each.suspect + ": " + each.how);
  rest.items.emplace_back("details", confirmation.folder);
  return {confirmation.summary, {plan, rest}};
}

}  // namespace cutriage::analyzer
