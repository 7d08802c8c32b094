// The course of the job: its runs, what it survived, how far it came, and --explain.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analyzer/reports/content/content.h"
#include "lib/text/plain_text.h"
#include "lib/text/quantities.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t longest_row = 170;

std::string place_text(const Quote& quote) {
  return quote.line == 0 ? "" : fmt::format("{}:{}", base_name(quote.source), quote.line);
}

std::string run_text(const RunOutcome& run, std::size_t number) {
  std::string where = brief(run.command, 60);
  if (where.empty()) where = place_text(run.place);
  std::string text = fmt::format("run {}{}: ", number, where.empty() ? "" : " (" + where + ")");
  if (!run.failure) return text + "no failure found";
  if (const auto rank = run.failure->origin.rank) text += fmt::format("rank {}, ", *rank);
  return text + fmt::format("{}: {}", run.failure->cause, run.failure->summary);
}

bool has_failed_run(const Report& report) {
  return std::ranges::any_of(report.history,
                             [](const RunOutcome& run) { return run.failure.has_value(); });
}

}  // namespace

std::string all_clear_text(const Report& report) {
  if (std::ranges::any_of(report.survived, &Survived::at_ending))
    return "no failure found, but the job was told to stop, and exited with 0";
  const std::string text = has_failed_run(report)    ? "no failure found in the last run"
                           : report.survived.empty() ? "no failure found"
                                                     : "no failure found that ended the job";
  return report.end_was_seen || !report.metadata.is_from_logs
             ? text
             : text + "; the log does not show the job's end";
}

Parts earlier_runs(const Report& report) {
  constexpr std::size_t most_rows = 6;
  Lines rows;
  const std::size_t count = report.history.empty() ? 0 : report.history.size() - 1;
  for (std::size_t i = 0; i < count; ++i) {
    if (report.history[i].failure || count <= most_rows)
      rows.push_back(brief(run_text(report.history[i], i + 1), longest_row));
  }
  return {List{at_most(rows, most_rows, "runs")}};
}

Parts survived_list(const Report& report, bool at_ending) {
  constexpr std::size_t most_rows = 3;
  Lines rows;
  for (const Survived& each : report.survived) {
    if (each.at_ending != at_ending) continue;
    std::string remarks = each.count == 1 ? "" : fmt::format("{} times", each.count);
    if (each.place.line != 0)
      add_to_list(remarks, (each.count == 1 ? "" : "first at ") + place_text(each.place));
    rows.push_back(brief(fmt::format("{}{}: {}", each.cause,
                                     remarks.empty() ? "" : " (" + remarks + ")", each.summary),
                         longest_row));
  }
  return {List{at_most(rows, most_rows)}};
}

std::string progress_text(const Report& report) {
  const Progress& progress = report.progress;
  std::string text;
  if (progress.step) {
    text = fmt::format("step {:.0f}", *progress.step);
    if (progress.total_steps) text += fmt::format(" of {:.0f}", *progress.total_steps);
  }
  if (progress.epoch) add_to_list(text, fmt::format("epoch {:g}", *progress.epoch));
  if (progress.loss) add_to_list(text, fmt::format("last finite loss {:g}", *progress.loss));
  if (!text.empty() && progress.elapsed_seconds >= 1) {
    add_to_list(text, "after " + duration_text(static_cast<std::uint64_t>(
                                     std::min(progress.elapsed_seconds.value_or(0), 1e9) * 1e9)));
  }
  if (!progress.checkpoint.empty()) add_to_list(text, "last checkpoint " + progress.checkpoint);
  if (!text.empty() && progress.finished == true) add_to_list(text, "finished");
  return text;
}

Lines explanation_lines(const Report& report, std::size_t width) {
  Lines lines;
  std::size_t run = 0;
  for (const ExplainedEvent& event : report.explanation) {
    if (std::exchange(run, event.run) != event.run && report.history.size() > 1 && run != 0)
      lines.push_back(fmt::format("run {} of {}", run, report.history.size()));
    const std::string place = place_text(event.quote);
    lines.push_back(brief(fmt::format("{}{} ({}): {}", place.empty() ? "" : place + " ", event.kind,
                                      event.basis, event.quote.text),
                          width));
    if (!event.unmet_rules.empty())
      add_paragraph(lines, "    ", printable("not met: " + join(event.unmet_rules, ", ")), width);
    if (!event.outcome.empty()) {
      add_paragraph(lines, "    ",
                    printable(event.rule + (event.rule.empty() ? "" : " ") + event.outcome), width);
    }
  }
  return lines;
}

}  // namespace cutriage::analyzer
