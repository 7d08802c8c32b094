// The sections as text: the verdict, and then rows with a label at their left.

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/reports/content/content.h"
#include "analyzer/reports/reports.h"
#include "analyzer/reports/sections/sections.h"
#include "lib/text/plain_text.h"

namespace cutriage::analyzer {
namespace {

std::string headline(const Report& report, bool colour) {
  const std::string lead = "cutriage:";
  const Diagnosis& best = best_diagnosis(report);
  const bool has_cause = !report.diagnoses.empty();
  const Ink mood = report.failed ? Ink::bad : Ink::good;
  Lines lines;
  add_paragraph(lines, lead + " ",
                has_cause ? brief(best.summary, longest_paragraph) : all_clear_text(report),
                page_width);
  const std::string cause = fmt::format("{}, {}", printable(best.cause), name_of(best.confidence));
  if (has_cause && width_of(lines.back()) + 2 + width_of(cause) > page_width) lines.emplace_back();
  const std::size_t used = std::min(width_of(lines.back()) + width_of(cause), page_width);

  std::string text =
      inked(lead, mood, colour) + inked(lines.front().substr(lead.size()), Ink::strong, colour);
  for (std::size_t i = 1; i < lines.size(); ++i)
    text += "\n" + inked(inert_line(lines[i]), Ink::strong, colour);
  if (!has_cause) return text + "\n";
  return text.append(page_width - used, ' ') + inked(cause, mood, colour) + "\n\n";
}

Lines rows_of(const Section& section, const Report& report) {
  if (section.label.empty() || (section.when_in_text != nullptr && !section.when_in_text(report)))
    return {};
  if (section.lines != nullptr) return section.lines(report, body_width);
  Lines rows;
  const auto add = [&](const std::string& text) {
    if (!text.empty()) add_paragraph(rows, "", brief(text, longest_paragraph), body_width);
  };
  for (const Part& part : section.content(report)) {
    if (const auto* paragraph = std::get_if<Paragraph>(&part)) {
      add(paragraph->text);
    } else if (const auto* list = std::get_if<List>(&part); list != nullptr && !list->numbered) {
      std::ranges::for_each(list->items, add);  // the label stands for the bullets
    } else {
      std::ranges::move(text_lines(part, body_width), std::back_inserter(rows));
    }
  }
  return rows;
}

}  // namespace

std::string render_after_job(const Report& report, bool colour) {
  const Diagnosis& best = best_diagnosis(report);
  const bool has_more = report.diagnoses.size() != 1 || report.history.size() > 1 ||
                        !report.ranks.empty() || !best.test.empty();
  if (!best.is_obvious || has_more) return render_text(report, colour);
  const std::string lead = "cutriage:";
  std::string text = inert_line(inked(lead, Ink::bad, colour) +
                                fmt::format(" {} ({}, {})", brief(best.summary, 300),
                                            printable(best.cause), name_of(best.confidence))) +
                     "\n";
  std::string rest = brief(progress_text(report), 200);
  for (const std::string& path : details_line(report, page_width))
    rest += (rest.empty() ? "details in " : "; details in ") + path;
  return rest.empty() ? text : text + inert_line("  " + rest) + "\n";
}

std::string render_text(const Report& report, bool colour) {
  if (report.confirmation && report.diagnoses.empty())
    return render_text(experiment_plan(report), colour);
  std::string text = headline(report, colour);
  for (const Section& section : sections_of(report)) {
    if (section.starts_block && !report.diagnoses.empty() && !text.ends_with("\n\n")) text += '\n';
    std::string lead =
        inked(fmt::format("  {:<{}}", section.label, label_width - 2), section.ink, colour);
    for (const std::string& row : rows_of(section, report)) {
      text += inert_line(lead + row) + "\n";
      lead.assign(label_width, ' ');
    }
  }
  return text;
}

}  // namespace cutriage::analyzer
