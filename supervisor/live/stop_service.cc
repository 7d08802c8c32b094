#include "supervisor/live/stop_service.h"

#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "lib/os/child_process.h"
#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/os/sockets.h"
#include "lib/os/tasks.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/format/supervision.h"
#include "supervisor/live/take_snapshots.h"

namespace cutriage::supervisor {
namespace {

using namespace std::chrono_literals;

// A second signal would find the job on its way out, which says less.
constexpr auto rest_after_snapshots = 60s;
constexpr std::size_t most_waiting = 256;
// The job waits for these, and SIGKILL may follow soon. Ranks are larger than their workers.
constexpr std::size_t most_stopped = 32;
constexpr auto longest_storing = 5s;

void store_snapshots(const std::vector<pid_t>& processes, const std::filesystem::path& file,
                     int copying, int storing) {
  recording::JobSnapshots snapshots = take_unnamed_snapshots(
      processes, {.most_processes = most_stopped, .on_copied = [&] { close(copying); }});
  if (snapshots.processes.empty()) return;
  os::replace_file(file, recording::snapshots_text(snapshots));
  close(storing);
  name_snapshots(snapshots);
  os::replace_file(file, recording::snapshots_text(snapshots));
}

}  // namespace

StopService::StopService(std::filesystem::path job_folder, const JobProcesses& processes)
    : job_folder_(std::move(job_folder)),
      processes_(processes),
      listener_(os::listen_on(processes.socket_name() + recording::stop_socket_suffix)) {}

void StopService::start_snapshots() {
  if (child_ != 0 || os::Clock::now() < next_allowed_) return;
  next_allowed_ = os::Clock::now() + rest_after_snapshots;
  try {
    auto copying = os::socket_pair();
    auto storing = os::socket_pair();
    child_ = os::fork_child({copying.second.get(), storing.second.get()}, [&] {
      setpgid(0, 0);
      store_snapshots(processes_.list(), job_folder_ / recording::stop_file_name,
                      copying.second.get(), storing.second.get());
    });
    setpgid(child_, child_);  // so that its children can be ended with it
    copying_ = std::move(copying.first);
    storing_ = std::move(storing.first);
  } catch (const std::system_error&) {
    return;  // out of processes, descriptors or memory
  }
}

void StopService::accept_notice() {
  os::Connection peer = os::accept_from(listener_);
  if (!peer.socket || (!peer.is_anonymous() && !processes_.includes(peer.pid))) return;
  recording::StopNotice notice{};
  if (!os::is_readable_within(peer.socket.get(), 10ms) ||
      recv(peer.socket.get(), &notice, sizeof(notice), MSG_DONTWAIT) != sizeof(notice)) {
    return;
  }
  if (peer.is_anonymous()) peer.pid = notice.pid;
  // A job ends its own workers all the time, and the sender may be a `kill` that has gone by now.
  // The pids that a process reports from its own pid namespace mean nothing here.
  const bool is_known =
      os::status_of(peer.pid, peer.pid).inner_tid == peer.pid &&
      (notice.sender == 0 || os::status_of(notice.sender, notice.sender).state != 0);
  if (is_known && notice.sender != getpid() && !processes_.includes(notice.sender))
    start_snapshots();
  if (copying_ && waiting_.size() < most_waiting) waiting_.push_back(std::move(peer.socket));
}

void StopService::release_processes() {
  copying_.reset();
  waiting_.clear();
}

void StopService::finish(os::Clock::time_point deadline, bool is_wanted) {
  listener_.reset();
  if (child_ != 0 && is_wanted) os::is_readable_within(storing_.get(), longest_storing);
  release_processes();
  if (child_ != 0 && !os::wait_for(child_, deadline - os::Clock::now())) {
    kill(-child_, SIGKILL);
    os::wait_for(child_, 100ms);
  }
  child_ = 0;
}

}  // namespace cutriage::supervisor
