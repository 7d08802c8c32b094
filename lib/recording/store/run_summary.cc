#include "lib/recording/store/run_summary.h"

#include <algorithm>
#include <csignal>

#include "lib/recording/format/job_files.h"
#include "lib/recording/store/json_file.h"
#include "lib/secrets/secrets.h"

namespace cutriage::recording {

CUTRIAGE_STORED(Placement, job, attempt, launcher, starts_ranks, number, count, local_number,
                local_count, node, nodes)
CUTRIAGE_STORED(OutsideSignal, signal, sender, time_ns, from_job)
CUTRIAGE_STORED(RunSummary, command, host, placement, pid, started_ns, ended_ns, exit_code, signal,
                failed_on, outside_signals, environment)

bool got_from_outside(const RunSummary& run, int signal) {
  return std::ranges::any_of(run.outside_signals, [&](const OutsideSignal& each) {
    return each.signal == signal && !each.from_job;
  });
}

bool got_sigterm(const RunSummary& run) { return got_from_outside(run, SIGTERM); }

bool was_told_to_end(const RunSummary& run) {
  return got_sigterm(run) || got_from_outside(run, SIGINT);
}

bool has_stopped_itself(const RunSummary& run, int signal) {
  return std::ranges::count(run.outside_signals, signal, &OutsideSignal::signal) != 0 &&
         !got_from_outside(run, signal);
}

void write_summary(const std::filesystem::path& path, const RunSummary& summary) {
  RunSummary stored = summary;
  stored.command = secrets::masked_words(summary.command);
  write_json_file(path, stored);
}

RunSummary read_summary(const std::filesystem::path& path) {
  auto summary = read_json_file<RunSummary>(path);
  // Other tools write a run.json too.
  if (summary.started_ns == 0)
    throw std::runtime_error(path.string() + " is damaged: it has no start time");
  return summary;
}

std::optional<RunSummary> summary_in(const std::filesystem::path& folder) {
  try {
    return read_summary(folder / summary_name);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

}  // namespace cutriage::recording
