#include "supervisor/launch/job_processes.h"

#include <sys/wait.h>

#include <algorithm>
#include <functional>

#include "lib/os/proc.h"
#include "lib/os/tasks.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/format/supervision.h"
#include "supervisor/memory/process_tree.h"

namespace cutriage::supervisor {
namespace {

pid_t parent_of(pid_t pid) { return os::status_of(pid, pid).parent; }

bool is_among(pid_t pid, const StartedProcesses& processes) {
  const auto found = processes.find(pid);
  return found != processes.end() && found->second == os::start_ticks_of(pid);
}

// The processes that `is_root` accepts, given each with its parent, and their descendants.
std::vector<pid_t> trees_of(const std::function<bool(pid_t, pid_t)>& is_root) {
  using Sized = std::pair<std::uint64_t, pid_t>;
  std::multimap<pid_t, Sized> children;
  std::vector<Sized> found;
  for (const pid_t pid : os::all_processes()) {
    const std::string status = os::read_text(os::proc_path(pid, "status"));
    const auto parent = static_cast<pid_t>(os::amount_of(status, "PPid").value_or(0));
    const Sized process(os::amount_of(status, "VmRSS").value_or(0), pid);
    if (is_root(pid, parent)) {
      found.push_back(process);
    } else {
      children.emplace(parent, process);
    }
  }
  for (std::size_t i = 0; i < found.size(); ++i) {
    while (auto child = children.extract(found[i].second)) found.push_back(child.mapped());
  }
  std::ranges::sort(found, std::greater());
  std::vector<pid_t> processes;
  for (const auto& [resident, pid] : found) {
    if (memory::is_living(pid) && !os::runs_our_program(pid)) processes.push_back(pid);
  }
  return processes;
}

}  // namespace

JobProcesses::JobProcesses(pid_t supervisor, std::string socket_name)
    : supervisor_(supervisor),
      started_(os::start_ticks_of(supervisor)),
      socket_name_(std::move(socket_name)),
      reapers_{1} {
  for (pid_t above = parent_of(supervisor); reapers_.insert(above).second;)
    above = parent_of(above);
}

void JobProcesses::leave_out_present_children() {
  siginfo_t unused{};
  if (waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT) != 0) return;
  for (const pid_t pid : processes_under(supervisor_)) left_out_[pid] = os::start_ticks_of(pid);
}

// A job that our job has submitted inherits the variable too, but its parent is the scheduler.
bool JobProcesses::is_root(pid_t pid) const {
  const pid_t parent = parent_of(pid);
  // A helper may outlive the supervisor, whose pid is then anybody's.
  if (parent == supervisor_)
    return !is_among(pid, left_out_) && os::start_ticks_of(supervisor_) == started_;
  if (pid == supervisor_ || !reapers_.contains(parent) || os::start_ticks_of(pid) < started_)
    return false;
  // A process that sets its title overwrites its variables.
  return is_among(pid, listed_) ||
         std::ranges::count(os::words_of(pid, "environ"),
                            recording::socket_variable + ("=" + socket_name_)) != 0 ||
         (!folder_.empty() &&
          os::mapped_file_named_for(pid, recording::process_suffix).starts_with(folder_ + "/"));
}

bool JobProcesses::includes(pid_t pid) const {
  while (pid > 1 && !is_root(pid)) pid = parent_of(pid);
  return pid > 1;
}

std::vector<pid_t> JobProcesses::list() {
  std::vector<pid_t> processes = trees_of([&](pid_t pid, pid_t parent) {
    return (parent == supervisor_ || reapers_.contains(parent)) && is_root(pid);
  });
  listed_.clear();
  for (const pid_t pid : processes) listed_[pid] = os::start_ticks_of(pid);
  return processes;
}

std::vector<pid_t> processes_under(pid_t ancestor) {
  return trees_of([&](pid_t /*pid*/, pid_t parent) { return parent == ancestor; });
}

}  // namespace cutriage::supervisor
