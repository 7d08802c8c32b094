// A job that is stuck is never quite still: timers fire, and launchers exchange heartbeats. Where
// these cannot be told from work, they count as work, since a hang that is missed harms no job.

#include "supervisor/hang/activity.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "lib/os/clock.h"
#include "lib/os/proc.h"
#include "lib/os/tasks.h"
#include "lib/os/units.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/format/process_format.h"
#include "lib/recording/reader/cuda_progress.h"
#include "lib/text/strings.h"
#include "supervisor/hang/storage_wait.h"

namespace cutriage::supervisor::hang {
namespace {

// A thread works if it has this share of a CPU, or runs this long each time that it wakes.
constexpr std::uint64_t working_percent = 10;
constexpr std::uint64_t working_stretch = 5 * os::millisecond;
// Allowed for an event loop, since Linux counts bytes on sockets like bytes of files.
constexpr std::uint64_t heartbeat_bytes_a_second = 64 * os::kib;
constexpr std::int64_t most_in_advance = 64 * os::kib;
constexpr int samples_of_event_loop = 3;
// Polling dirties the pages of the recording again and again.
constexpr std::uint64_t recording_size = 2 * sizeof(recording::layout::ProcessFile);

std::uint64_t tick_ns() { return os::second / sysconf(_SC_CLK_TCK); }

template <typename Counters>
Counters io_counters(const std::string& text) {
  const auto amount = [&](std::string_view key) { return os::amount_of(text, key).value_or(0); };
  // Until March 2026, gVisor left out the first letter of the file.
  return {amount("rchar") + amount("char") + amount("wchar"), amount("read_bytes"),
          amount("write_bytes")};
}

// The user and system times of a stat file, with those of reaped children or without.
std::uint64_t ticks_in(std::string_view stat, bool with_children) {
  constexpr std::size_t user_time = 14;
  std::uint64_t ticks = 0;
  for (std::size_t i = 0; i < (with_children ? 4U : 2U); ++i)
    ticks += os::stat_field(stat, user_time + i);
  return ticks;
}

std::uint64_t cpu_time_of(pid_t pid, pid_t tid) {
  const auto exact = leading_number(os::read_task_file(pid, tid, "schedstat"));
  if (exact.value_or(0) != 0) return exact.value_or(0);
  return ticks_in(os::read_task_file(pid, tid, "stat"), false) * tick_ns();
}

}  // namespace

ActivityMeter::Process ActivityMeter::read(pid_t pid, Activity& activity) {
  const recording::CudaProgress cuda =
      recording::read_cuda_progress(os::mapped_file_named_for(pid, recording::process_suffix));
  const std::string io = os::read_text(os::proc_path(pid, "io"));
  Process process{.counters = io_counters<Counters>(io),
                  .cuda_calls = cuda.completed,
                  .hides_io = !os::value_of(io, "rchar") && !os::value_of(io, "char")};
  process.counters.cpu_ns = ticks_in(os::read_text(os::proc_path(pid, "stat")), true) * tick_ns();
  for (const pid_t tid : os::threads_of(pid)) {
    const os::TaskStatus status = os::status_of(pid, tid);
    if (status.has_ended) continue;
    if (status.state == 't' && status.tracer != 0 && !os::runs_our_program(status.tracer)) {
      activity.is_debugged = true;
    }
    activity.has_progressed = activity.has_progressed || waits_for_storage(pid, tid, status.state);
    Thread& thread = process.threads[tid];
    thread.counters = io_counters<Counters>(os::read_task_file(pid, tid, "io"));
    thread.counters.cpu_ns = cpu_time_of(pid, tid);
    thread.sleeps = status.sleeps;
    thread.is_runnable = status.state == 'R';
    thread.samples_as_event_loop = os::is_in_epoll(pid, tid) ? samples_of_event_loop : 0;
    if (const auto calls = cuda.threads.find(status.inner_tid); calls != cuda.threads.end()) {
      thread.polls = calls->second.polls;
      thread.is_synchronizing = calls->second.is_synchronizing;
    }
  }
  return process;
}

// Whether the counters alone show progress. Adds the busy threads to `activity`.
bool ActivityMeter::compare(pid_t pid, const Process& before, Process& now,
                            std::uint64_t elapsed_ns, Activity& activity) {
  const std::uint64_t working_time = elapsed_ns / 100 * working_percent;
  std::uint64_t heartbeats = 0;
  std::uint64_t cpu_of_live_threads = 0;
  for (auto& [tid, thread] : now.threads) {
    const auto found = before.threads.find(tid);
    const Thread earlier = found != before.threads.end() ? found->second : Thread();
    thread.samples_as_event_loop =
        std::max(thread.samples_as_event_loop, earlier.samples_as_event_loop - 1);
    if (thread.samples_as_event_loop != 0 && thread.counters.to_disk == earlier.counters.to_disk) {
      heartbeats += os::excess(thread.counters.moved, earlier.counters.moved);
    }
    const std::uint64_t cpu = os::excess(thread.counters.cpu_ns, earlier.counters.cpu_ns);
    cpu_of_live_threads += cpu;
    const std::uint64_t wakes = os::excess(thread.sleeps, earlier.sleeps) + 1;
    const bool waits_for_gpu = (thread.is_synchronizing && earlier.is_synchronizing) ||
                               os::excess(thread.polls, earlier.polls) > cpu / os::millisecond;
    // On a crowded machine a thread may want the CPU for all that time, and get little of it.
    const bool never_slept = thread.is_runnable && earlier.is_runnable && wakes == 1;
    if (!waits_for_gpu && (never_slept || cpu >= std::min(working_time, wakes * working_stretch))) {
      activity.busy[pid].push_back(tid);
    }
  }
  heartbeats = std::min(heartbeats, heartbeat_bytes_a_second * ((elapsed_ns / os::second) + 1));
  const auto gain = [&](std::uint64_t Counters::* counter) {
    return os::excess(now.counters.*counter, before.counters.*counter);
  };
  // A process's counters are read before its threads', so they may show a heartbeat a sample late.
  now.unexplained = before.unexplained + static_cast<std::int64_t>(gain(&Counters::moved)) -
                    static_cast<std::int64_t>(heartbeats);
  const bool has_moved_data = now.hides_io ? cpu_of_live_threads != 0 : now.unexplained > 0;
  now.unexplained = std::clamp<std::int64_t>(now.unexplained, -most_in_advance, 0);
  return now.cuda_calls != before.cuda_calls || has_moved_data || gain(&Counters::from_disk) != 0 ||
         gain(&Counters::to_disk) > recording_size ||
         os::excess(gain(&Counters::cpu_ns), cpu_of_live_threads) > working_time + (4 * tick_ns());
}

Activity ActivityMeter::sample(const std::vector<pid_t>& processes, OutputSizes output) {
  const os::Clock::time_point time = os::Clock::now();
  const std::uint64_t elapsed_ns =
      std::chrono::nanoseconds(time - std::exchange(sampled_, time)).count();
  Activity activity{.has_progressed =
                        output.relayed != output_.relayed || processes.size() != processes_.size()};
  std::map<pid_t, Process> seen;
  for (const pid_t pid : processes) {
    Process& now = seen[pid] = read(pid, activity);
    const auto before = processes_.find(pid);
    if (before == processes_.end() || compare(pid, before->second, now, elapsed_ns, activity) ||
        (output.in_files != output_.in_files &&
         now.counters.moved != before->second.counters.moved)) {
      activity.has_progressed = true;
    }
  }
  processes_ = std::move(seen);
  output_ = output;
  return activity;
}

}  // namespace cutriage::supervisor::hang
