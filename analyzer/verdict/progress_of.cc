#include "analyzer/verdict/progress_of.h"

#include <cmath>
#include <ranges>

#include "analyzer/model/event_fields.h"
#include "analyzer/verdict/timeline.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// The last event of that kind that has the field. A blank event if there is none.
const Event& latest(const Evidence& run, std::string_view kind, const std::string& field) {
  static const Event none;
  const Event* last = &none;
  for (const Event& event : run.events) {
    if (event.kind != kind || !event.fields.contains(field)) continue;
    // Where two streams cannot be put in order, the one that shows more work knows better.
    const auto done = number_of(event, "progress");
    const auto most = number_of(*last, "progress");
    if (last == &none || (done == most ? !is_before(event, *last) : done > most)) last = &event;
  }
  return *last;
}

// tqdm's "1:02:03".
std::optional<double> seconds_on_bar(const Event& bar) {
  const std::string text = text_field(bar, "bar_time");
  if (text.empty()) return std::nullopt;
  double seconds = 0;
  for (const std::string_view part : split(text, ':'))
    seconds = (seconds * 60) + static_cast<double>(whole_number(part).value_or(0));
  return seconds;
}

std::optional<double> elapsed_in(const Evidence& run, const Event& step) {
  const Metadata& job = run.metadata;
  if (job.ended_ns > job.started_ns && job.started_ns != 0 && run.earlier_runs.empty())
    return std::round(static_cast<double>(job.ended_ns - job.started_ns) / 1e6) / 1000;
  // A bar that counts the steps of one epoch also times only that epoch.
  if (!has_flag(step, "in_epoch") && step.fields.contains("bar_time")) return seconds_on_bar(step);
  for (const char* kind : {"step_report", "epoch_report", "loss_report"}) {
    if (const auto seconds = number_of(latest(run, kind, "logged_for"), "logged_for"))
      return seconds;
  }
  return std::nullopt;
}

std::string last_checkpoint(const Evidence& run) {
  std::string path = text_field(latest(run, "checkpoint_report", "path"), "path");
  for (const Evidence& earlier : run.earlier_runs | std::views::reverse) {
    if (path.empty()) path = last_checkpoint(earlier);
  }
  return path;
}

}  // namespace

Progress progress_of(const Evidence& run) {
  const Event& step = latest(run, "step_report", "step");
  const Event& loss = latest(run, "loss_report", "loss");
  Progress progress{.step = number_of(step, "step"),
                    .total_steps = number_of(step, "total_steps"),
                    .epoch = number_of(latest(run, "epoch_report", "epoch"), "epoch"),
                    .loss = number_of(loss, "loss"),
                    .elapsed_seconds = elapsed_in(run, step),
                    .checkpoint = last_checkpoint(run)};
  if (progress.total_steps < progress.step) progress.total_steps.reset();
  const Event& done = latest(run, "finished", "progress_after");
  if (done.kind == "finished" && (work_after(done) < few_lines || !is_before(done, step))) {
    progress.finished = true;
  } else if (progress.total_steps > progress.step) {
    progress.finished = false;
  }
  return progress;
}

}  // namespace cutriage::analyzer
