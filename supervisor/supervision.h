// The services that watch one running job, and the event loop that drives them.
#pragma once

#include <sys/signalfd.h>

#include "lib/os/files.h"
#include "supervisor/crash/crash_service.h"
#include "supervisor/gpu/gpu_watch.h"
#include "supervisor/launch/launch.h"
#include "supervisor/launch/witness.h"
#include "supervisor/live/dump.h"
#include "supervisor/live/stop_service.h"
#include "supervisor/output/output_capture.h"
#include "supervisor/spool/job_folder.h"
#include "supervisor/supervise.h"

namespace cutriage::supervisor {

// Calls `report` in a child, for a bounded time.
void run_report(const std::filesystem::path& folder, const Reporter& report);

class Supervision {
 public:
  // Sets up everything that can fail, before the job starts.
  Supervision(const Job& job, JobFolder& folder, const JobProcesses& processes);

  void start_job(const InheritedSignals& inherited);
  // Until the job ends or is to be ended. It is then left alive, to be recorded as it is.
  const recording::RunSummary& watch(const Reporter& report);
  [[nodiscard]] const recording::RunSummary& summary() const { return summary_; }
  HangWatch take_hang_watch() { return std::move(hangs_); }
  // `is_wanted` says that the folder will be kept in any case.
  void store(bool is_wanted);
  // After that, for a job that has exited with 0. Fails it if --fail-on says so. Returns whether it
  // has failed, or has alarms to be told of.
  bool review();
  // For a folder that is kept.
  void store_stacks();

 private:
  [[nodiscard]] bool is_shared() const { return !summary_.placement.job.empty(); }
  [[nodiscard]] std::filesystem::path shared_folder() const;
  void fail_for(Kinds kinds);
  void start_watching(const Reporter& report);
  [[nodiscard]] pid_t start_collecting() const;
  void serve();
  bool is_first_of_node_to_fail();
  void watch_for_hang(const Reporter& report);
  void handle(const signalfd_siginfo& signal);
  void reap();

  const Job* job_;
  JobFolder* job_folder_;
  std::filesystem::path folder_;
  recording::RunSummary summary_;
  JobProcesses processes_;
  std::string preload_;
  OutputCapture output_;
  CrashService crashes_;
  StopService stops_;
  DumpService dumps_;
  os::Descriptor signals_;
  Witness witness_;
  GpuWatch gpus_;
  MemoryWatch memory_;
  HangWatch hangs_;
  AlarmWatch alarms_;
  Kinds signs_ = 0;  // of the kinds that review() is to look for
  os::Clock::time_point named_by_;
  std::chrono::milliseconds output_rest_{};
  bool is_under_tool_ = false;
};

}  // namespace cutriage::supervisor
