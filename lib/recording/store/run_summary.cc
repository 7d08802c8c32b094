#include "lib/recording/store/run_summary.h"

#include <algorithm>
#include <csignal>

#include "lib/recording/store/json_file.h"
#include "lib/secrets/secrets.h"

namespace cutriage::recording {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Placement, job, attempt, launcher, starts_ranks, number, count,
                                   local_number, local_count, node, nodes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OutsideSignal, signal, sender, time_ns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunSummary, command, host, placement, pid, started_ns, ended_ns,
                                   exit_code, signal, outside_signals, environment)

bool got_sigterm(const RunSummary& run) {
  return std::ranges::count(run.outside_signals, SIGTERM, &OutsideSignal::signal) != 0;
}

void write_summary(const std::filesystem::path& path, const RunSummary& summary) {
  RunSummary stored = summary;
  stored.command = secrets::masked_words(summary.command);
  write_json_file(path, stored);
}

RunSummary read_summary(const std::filesystem::path& path) {
  return read_json_file<RunSummary>(path);
}

}  // namespace cutriage::recording
