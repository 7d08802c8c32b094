#include "supervisor/hang/end_job.h"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <thread>
#include <utility>

#include "lib/os/clock.h"
#include "lib/os/tasks.h"
#include "supervisor/memory/process_tree.h"

namespace cutriage::supervisor::hang {
namespace {

using namespace std::chrono_literals;

constexpr auto time_to_end = 10s;
// A process in an uninterruptible wait, as on a lost GPU, outlasts even SIGKILL.
constexpr auto time_to_die = 2s;
constexpr auto rest_from_listing = 250ms;

bool is_there(const StartedProcesses::value_type& process) {
  const auto& [pid, started] = process;
  return os::start_ticks_of(pid) == started &&
         (memory::is_living(pid) || !os::status_of(pid, pid).has_ended);
}

void signal_each(const StartedProcesses& targets, int signal) {
  for (const auto& process : targets) {
    if (!is_there(process)) continue;
    kill(process.first, signal);
    if (os::status_of(process.first, process.first).state == 'T') kill(process.first, SIGCONT);
  }
}

// Keeps listing the job, since a process that is started meanwhile may lose its parent.
void wait_for_end(const StartedProcesses& targets, os::Clock::duration limit,
                  JobProcesses& processes) {
  const auto deadline = os::Clock::now() + limit;
  for (auto listed = os::Clock::now();
       std::ranges::any_of(targets, is_there) && os::Clock::now() < deadline;) {
    std::this_thread::sleep_for(10ms);
    if (os::Clock::now() - listed < rest_from_listing) continue;
    processes.list();
    listed = os::Clock::now();
  }
}

StartedProcesses living(JobProcesses& processes) {
  processes.list();
  return processes.listed();
}

}  // namespace

// A launcher passes the signal on, and a second one could break a worker's checkpoint. So the other
// processes get SIGTERM only if they outlive the command.
void end_processes(pid_t command, std::uint64_t command_started, JobProcesses& processes) {
  const StartedProcesses first{{command, command_started}};
  processes.list();  // while the command lives, so that all whom it leaves are known
  signal_each(first, SIGTERM);
  wait_for_end(first, time_to_end, processes);
  if (std::ranges::none_of(first, is_there)) {
    const StartedProcesses rest = living(processes);
    signal_each(rest, SIGTERM);
    wait_for_end(rest, time_to_end, processes);
  }
  // Until a listing finds nobody new, since a process may fork just before its SIGKILL.
  StartedProcesses killed;
  StartedProcesses left = living(processes);
  left.insert(first.begin(), first.end());  // a listing leaves out a command that is cutriage
  for (const auto deadline = os::Clock::now() + time_to_end;
       !left.empty() && os::Clock::now() < deadline;) {
    signal_each(left, SIGKILL);
    killed.merge(left);
    left = living(processes);
    std::erase_if(left, [&](const auto& process) { return killed.contains(process.first); });
  }
  wait_for_end(killed, time_to_die, processes);
}

}  // namespace cutriage::supervisor::hang
