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
  // Until the job ends or hangs. A hung job is left alive, to be recorded as it is.
  const recording::RunSummary& watch(const Reporter& report);
  HangWatch take_hang_watch() { return std::move(hangs_); }
  void store(bool with_stacks);

 private:
  [[nodiscard]] bool is_shared() const { return !summary_.placement.job.empty(); }
  void start_watching(const Reporter& report);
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
  std::chrono::milliseconds output_rest_{};
  bool is_under_tool_ = false;
};

}  // namespace cutriage::supervisor
