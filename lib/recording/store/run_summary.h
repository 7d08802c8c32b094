// What the supervisor saw of a job: written at the start, and again at the end.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/recording/format/placement.h"

namespace cutriage::recording {

// A signal that reached the supervisor on its way to the job.
struct OutsideSignal {
  int signal = 0;
  int sender = 0;  // 0 for the terminal or Linux itself
  std::uint64_t time_ns = 0;
  bool from_job = false;  // one of the job's processes sent it to their whole group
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
  int signal = 0;         // that ended the job, or 0
  std::string failed_on;  // the kind of event for which --fail-on ended the job, if it did
  std::vector<OutsideSignal> outside_signals;
  std::map<std::string, std::string> environment;  // those that may_record() allows
};

inline bool has_failed(const RunSummary& run) { return run.exit_code != 0 || run.signal != 0; }

// A signal that the job sent to its own group does not count.
bool got_from_outside(const RunSummary& run, int signal);

// Whether SIGTERM came from outside the job, so that SIGKILL may follow soon.
bool got_sigterm(const RunSummary& run);
// That, or SIGINT.
bool was_told_to_end(const RunSummary& run);
// Whether the signal came only from the job itself, as from `trap 'kill 0' EXIT`.
bool has_stopped_itself(const RunSummary& run, int signal);

void write_summary(const std::filesystem::path& path, const RunSummary& summary);
RunSummary read_summary(const std::filesystem::path& path);
// None if the job's folder has no summary that can be read.
std::optional<RunSummary> summary_in(const std::filesystem::path& folder);

}  // namespace cutriage::recording
