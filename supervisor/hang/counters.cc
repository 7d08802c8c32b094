#include "supervisor/hang/counters.h"

#include <unistd.h>

#include <functional>
#include <sstream>
#include <string>

#include "lib/os/proc.h"
#include "lib/os/tasks.h"
#include "lib/os/units.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/reader/cuda_progress.h"
#include "supervisor/hang/thread_wait.h"

namespace cutriage::supervisor::hang {
namespace {

Counters io_counters(const std::string& text) {
  const auto amount = [&](std::string_view key) { return os::amount_of(text, key).value_or(0); };
  // Until March 2026, gVisor left out the first letter of the file.
  return {amount("rchar") + amount("char"), amount("wchar"), amount("read_bytes"),
          amount("write_bytes")};
}

// The user and system times of a stat file, with those of reaped children or without.
std::uint64_t cpu_ns_in(std::string_view stat, bool with_children) {
  constexpr std::size_t user_time = 14;
  std::uint64_t ticks = 0;
  for (std::size_t i = 0; i < (with_children ? 4U : 2U); ++i)
    ticks += os::stat_field(stat, user_time + i);
  return ticks * (os::second / sysconf(_SC_CLK_TCK));
}

ThreadCounters read_thread(pid_t pid, pid_t tid, const os::TaskStatus& status) {
  ThreadCounters thread{.counters = io_counters(os::read_task_file(pid, tid, "io")),
                        .inner_tid = status.inner_tid,
                        .wait = wait_of(pid, tid, status.state),
                        .sleeps = status.sleeps,
                        .page_faults = os::page_faults_of(pid, tid)};
  std::istringstream(os::read_task_file(pid, tid, "schedstat")) >> thread.counters.cpu_ns >>
      thread.queued_ns;
  if (thread.counters.cpu_ns == 0)
    thread.counters.cpu_ns = cpu_ns_in(os::read_task_file(pid, tid, "stat"), false);
  return thread;
}

ProcessCounters read_process_counters(pid_t pid, const ProcessCounters& earlier) {
  const recording::CudaProgress cuda =
      recording::read_cuda_progress(os::mapped_file_named_for(pid, recording::process_suffix));
  const std::string io = os::read_text(os::proc_path(pid, "io"));
  ProcessCounters process{
      .counters = io_counters(io),
      .command = std::hash<std::string>()(os::read_text(os::proc_path(pid, "cmdline"))),
      .cuda_calls = cuda.completed,
      .hides_io = !os::value_of(io, "rchar") && !os::value_of(io, "char")};
  process.counters.cpu_ns = cpu_ns_in(os::read_text(os::proc_path(pid, "stat")), true);
  for (const pid_t tid : os::threads_of(pid)) {
    const os::TaskStatus status = os::status_of(pid, tid);
    if (status.has_ended) continue;
    process.parent = status.parent;
    process.is_debugged |=
        status.state == 't' && status.tracer != 0 && !os::runs_our_program(status.tracer);
    const auto known = earlier.threads.find(tid);
    const bool has_slept_on = known != earlier.threads.end() && status.state == 'S' &&
                              status.sleeps != 0 && status.sleeps == known->second.sleeps &&
                              known->second.wait != Wait::none;
    ThreadCounters& thread = process.threads[tid] =
        has_slept_on ? known->second : read_thread(pid, tid, status);
    if (const auto calls = cuda.threads.find(status.inner_tid); calls != cuda.threads.end()) {
      thread.polls = calls->second.polls;
      thread.is_synchronizing = calls->second.is_synchronizing;
    }
  }
  return process;
}

}  // namespace

JobCounters read_counters(const std::vector<pid_t>& processes, const JobCounters& earlier) {
  const ProcessCounters unseen;
  JobCounters job;
  for (const pid_t pid : processes) {
    const auto known = earlier.find(pid);
    job[pid] = read_process_counters(pid, known != earlier.end() ? known->second : unseen);
  }
  return job;
}

}  // namespace cutriage::supervisor::hang
