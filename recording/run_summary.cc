#include "recording/run_summary.h"

#include "recording/json_file.h"

namespace cutriage::recording {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OutsideSignal, signal, sender, time_ns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunSummary, command, host, pid, started_ns, ended_ns, exit_code,
                                   signal, outside_signals, environment)

void write_summary(const std::filesystem::path& path, const RunSummary& summary) {
  write_json_file(path, summary);
}

RunSummary read_summary(const std::filesystem::path& path) {
  return read_json_file<RunSummary>(path);
}

}  // namespace cutriage::recording
