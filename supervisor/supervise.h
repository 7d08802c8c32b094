#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "lib/recording/store/run_summary.h"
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
  bool with_injector = true;
  std::optional<gid_t> group;  // that may read the recording
  bool is_alone = false;       // whatever a launcher's variables say
  // If given, it judges the ending in place of the exit status, and only a failure is kept. It gets
  // the live folder.
  std::function<bool(const std::filesystem::path&, const recording::RunSummary&)> has_failed;
};

// For whatever started the supervisor. Each gets the job's folder, or none if there is none.
struct Controller {
  std::function<void(const std::filesystem::path&)> begin;
  // Comes once the job has ended, and again if the folder moves. A signal may cut the rest short.
  std::function<void(const recording::RunSummary&, const std::filesystem::path&)> note_ending;
  // Comes after the report. An exit code that it returns replaces the job's own ending.
  std::function<std::optional<int>(const recording::RunSummary&, const std::filesystem::path&)> end;
};

// Runs the job and ends as the job did. If it failed, `report` is first called with its folder, in
// a child process, so that nothing there can change the ending. Where recording is impossible,
// one line says so and the job runs all the same. Throws CannotExecute.
[[noreturn]] void supervise(const Job& job,
                            const std::function<void(const std::filesystem::path&)>& report,
                            const Controller& controller = {});

}  // namespace cutriage::supervisor
