// What the supervisor saw of a job: written at the start, and again at the end.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "lib/recording/format/placement.h"

namespace cutriage::recording {

// A signal that reached the supervisor on its way to the job.
struct OutsideSignal {
  int signal = 0;
  int sender = 0;  // 0 for the terminal or the kernel
  std::uint64_t time_ns = 0;
};

// Times are nanoseconds since the Unix epoch.
struct RunSummary {
  std::vector<std::string> command;
  std::string host;
  Placement placement;
  int pid = 0;
  std::uint64_t started_ns = 0;
  std::uint64_t ended_ns = 0;  // 0 if the supervisor did not see the end
  int exit_code = 0;
  int signal = 0;  // that ended the job, or 0
  std::vector<OutsideSignal> outside_signals;
  std::map<std::string, std::string>
      environment;  // that the job was given, as far as it is allowed
};

inline bool has_failed(const RunSummary& run) { return run.exit_code != 0 || run.signal != 0; }

// From outside. SIGKILL may follow soon.
bool got_sigterm(const RunSummary& run);

void write_summary(const std::filesystem::path& path, const RunSummary& summary);
RunSummary read_summary(const std::filesystem::path& path);

}  // namespace cutriage::recording
