// Runs a command as a watched job: the supervisor's entry point.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "lib/recording/store/run_summary.h"
#include "supervisor/alarms/alarm_watch.h"
#include "supervisor/hang/hang_watch.h"
#include "supervisor/memory/memory_watch.h"

namespace cutriage::supervisor {

struct Job {
  std::vector<std::string> command;
  std::optional<std::filesystem::path> run_folder;
  Tracing tracing = Tracing::under_pressure;
  bool cupti = false;
  bool gpu_core = false;
  std::optional<std::filesystem::path> spool;
  HangPolicy hang;
  AlarmPolicy alarms;
  bool with_injector = true;
  std::optional<gid_t> group;  // may read the recording
  bool is_alone = false;       // ignore a launcher's rank variables
  // If set, decides from the live folder, instead of the exit status, whether the job failed. Only
  // a failed job's folder is then kept.
  std::function<bool(const std::filesystem::path&, const recording::RunSummary&)> has_failed;
  // If set, is called in a child once the job has failed, to copy the job's own files to its
  // folder.
  std::function<void(const std::filesystem::path&)> collect;
};

// Callbacks for whatever started the supervisor. Each gets the job's folder, or an empty path.
struct Controller {
  std::function<void(const std::filesystem::path&)> begin;
  // Called when the job ends, and again if the folder moves, since a signal may prevent `end`.
  std::function<void(const recording::RunSummary&, const std::filesystem::path&)> note_ending;
  // Called after the report. An exit code that it returns replaces the job's own ending.
  std::function<std::optional<int>(const recording::RunSummary&, const std::filesystem::path&)> end;
};

using Reporter = std::function<void(const std::filesystem::path&)>;

// Runs the job and ends as the job did. If it failed, `report` is first called with its folder, in
// a child process, so that the report cannot change the exit status. Where recording is impossible,
// one line says so and the job runs all the same. Throws CannotExecute.
[[noreturn]] void supervise(const Job& job, const Reporter& report,
                            const Controller& controller = {});

}  // namespace cutriage::supervisor
