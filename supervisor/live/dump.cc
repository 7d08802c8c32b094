#include "supervisor/live/dump.h"

#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <system_error>

#include "lib/os/child_process.h"
#include "lib/os/files.h"
#include "lib/os/proc.h"
#include "lib/os/sockets.h"
#include "lib/os/tasks.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/format/supervision.h"
#include "lib/text/strings.h"
#include "supervisor/live/take_snapshots.h"
#include "supervisor/memory/process_tree.h"

namespace cutriage::supervisor {
namespace {

using namespace std::chrono_literals;
using recording::JobSnapshots;

constexpr auto longest_dump = 120s;

struct DumpRequest {
  pid_t pid;
  std::int32_t may_stop;
};

JobSnapshots snapshots_of(const std::vector<pid_t>& processes, bool may_stop) {
  return take_snapshots(processes,
                        {.rounds = 3, .pause = 100ms, .reading = {.may_stop = may_stop}});
}

std::size_t count_readable(const JobSnapshots& snapshots) {
  return std::ranges::count_if(snapshots.processes, [](const recording::LiveProcess& process) {
    return process.problem.empty() || std::ranges::any_of(process.threads, [](const auto& thread) {
             return !thread.stacks.empty();
           });
  });
}

std::string socket_name_of(const std::vector<pid_t>& processes) {
  for (const pid_t pid : processes) {
    if (std::string name = os::variable_of(pid, recording::socket_variable); !name.empty())
      return name;
  }
  return "";
}

std::vector<pid_t> with_descendants(pid_t pid) {
  std::vector<pid_t> processes = processes_under(pid);
  if (!processes.empty() && os::runs_our_program(pid))
    return JobProcesses(pid, socket_name_of(processes)).list();
  processes.insert(processes.begin(), pid);
  return processes;
}

std::optional<JobSnapshots> ask_supervisor(DumpRequest request,
                                           const std::vector<pid_t>& processes) {
  const std::string name = socket_name_of(processes);
  if (name.empty()) return std::nullopt;
  const os::Connection peer = os::connect_to(name + recording::dump_socket_suffix);
  // Anyone can take over the name of a supervisor that has gone.
  if (!peer.socket ||
      !(peer.is_anonymous() || request.pid == peer.pid ||
        JobProcesses(peer.pid, name).includes(request.pid)) ||
      send(peer.socket.get(), &request, sizeof(request), MSG_NOSIGNAL) != sizeof(request)) {
    return std::nullopt;
  }
  const std::string text = os::receive_text(peer.socket.get(), longest_dump);
  if (text.empty()) return std::nullopt;
  return recording::parse_snapshots(text, "the supervisor's answer");
}

std::string why_untraced(pid_t pid, const JobSnapshots& snapshots) {
  if (snapshots.processes.empty())
    return memory::is_living(pid) ? "its snapshot failed" : "it has ended";
  const std::string& problem = snapshots.processes.front().problem;
  const std::string status = os::read_task_file(pid, pid, "status");
  if (geteuid() != 0 && os::amount_of(status, "Uid") != geteuid()) {
    return problem + ", since the process belongs to another user";
  }
  const auto scope = leading_number(os::read_text("/proc/sys/kernel/yama/ptrace_scope"));
  if (geteuid() == 0 || scope.value_or(0) == 0) {
    return problem + "; a container may need --cap-add SYS_PTRACE";
  }
  return fmt::format("{}, since kernel.yama.ptrace_scope is {}; {}", problem, scope.value_or(0),
                     scope == 1 ? "start it with cutriage run, or use sudo" : "ask for root");
}

void serve_dump(int connection, const JobProcesses& job) {
  os::end_me_after(longest_dump);
  DumpRequest request{};
  if (!os::receive_all(connection, &request, sizeof(request)) ||
      !(request.pid == job.supervisor() || job.includes(request.pid))) {
    return;
  }
  os::write_all(connection, recording::snapshots_text(snapshots_of(with_descendants(request.pid),
                                                                   request.may_stop != 0)));
}

}  // namespace

Dump dump_process(pid_t pid, bool may_stop) {
  // The id of any of the process's threads is accepted.
  pid = static_cast<pid_t>(
      os::amount_of(os::read_text(os::proc_path(pid, "status")), "Tgid").value_or(pid));
  if (!memory::is_living(pid)) {
    throw std::invalid_argument(fmt::format("there is no live process {}", pid));
  }
  const std::vector<pid_t> processes = with_descendants(pid);
  Dump dump{snapshots_of(processes, may_stop)};
  if (count_readable(dump.snapshots) < dump.snapshots.processes.size()) {
    std::optional<JobSnapshots> answer = ask_supervisor({pid, may_stop ? 1 : 0}, processes);
    if (answer && count_readable(*answer) > count_readable(dump.snapshots)) {
      dump.snapshots = std::move(*answer);
    }
  }
  if (count_readable(dump.snapshots) == 0) {
    // A supervisor is not in its own list, so the reason is about the job's largest process.
    const pid_t first = processes.empty() ? pid : processes.front();
    throw std::runtime_error(fmt::format("cannot read the stacks of process {}: {}", first,
                                         why_untraced(first, dump.snapshots)));
  }
  for (const pid_t each : processes) {
    std::string file = os::mapped_file_named_for(each, recording::process_suffix);
    if (!file.empty()) dump.process_files.push_back(std::move(file));
  }
  return dump;
}

DumpService::DumpService(const std::string& socket_name)
    : listener_(os::listen_on(socket_name + recording::dump_socket_suffix)) {}

void DumpService::accept_request(const JobProcesses& job) {
  const os::Connection peer = os::accept_from(listener_);
  if (!peer.socket || (peer.user != geteuid() && peer.user != 0)) return;
  const int connection = peer.socket.get();
  try {
    server_ = os::fork_child({connection}, [&] { serve_dump(connection, job); });
  } catch (const std::system_error&) {
    return;  // out of processes or memory; closing the connection says so
  }
}

void DumpService::finish() {
  listener_.reset();
  if (server_ != 0) os::wait_or_kill(std::exchange(server_, 0), 2s);
}

}  // namespace cutriage::supervisor
