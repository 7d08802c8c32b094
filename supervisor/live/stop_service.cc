#include "supervisor/live/stop_service.h"

#include <sys/socket.h>
#include <unistd.h>

#include <system_error>

#include "recording/supervision.h"
#include "supervisor/live/take_snapshots.h"
#include "supervisor/tracing/tasks.h"

namespace cutriage::supervisor {
namespace {

using namespace std::chrono_literals;

// A second signal would find the job on its way out, which says less.
constexpr auto rest_after_look = 60s;
constexpr std::size_t most_waiting = 256;

}  // namespace

StopService::StopService(std::filesystem::path job_folder, const std::string& socket_name)
    : job_folder_(std::move(job_folder)),
      listener_(listen_on(socket_name + recording::stop_socket_suffix)) {}

void StopService::start_look() {
  if (looker_ != 0 || Clock::now() < next_look_) return;
  next_look_ = Clock::now() + rest_after_look;
  try {
    auto ends = socket_pair();
    const int theirs = ends.second.get();
    const pid_t supervisor = getpid();
    looker_ = fork_child({theirs}, [&] {
      const recording::JobSnapshots snapshots =
          take_snapshots(processes_under(supervisor), {.on_copied = [&] { close(theirs); }});
      if (snapshots.processes.empty()) return;
      recording::replace_file(job_folder_ / recording::stop_file_name,
                              recording::snapshots_text(snapshots));
    });
    copying_ = std::move(ends.first);
  } catch (const std::system_error&) {
    return;  // out of processes, descriptors or memory
  }
}

void StopService::accept_notice() {
  Connection peer = accept_from(listener_);
  if (!peer.socket || !tracing::descends_from(peer.pid, getpid())) return;
  recording::StopNotice notice{};
  if (!is_readable_within(peer.socket.get(), 10ms) ||
      recv(peer.socket.get(), &notice, sizeof(notice), MSG_DONTWAIT) != sizeof(notice)) {
    return;
  }
  // A job ends its own workers all the time, and the sender may be a `kill` that has gone by now.
  // The numbers of a process in a namespace of its own mean nothing here.
  const bool is_known =
      tracing::status_of(peer.pid, peer.pid).inner_tid == peer.pid &&
      (notice.sender == 0 || tracing::status_of(notice.sender, notice.sender).state != 0);
  if (is_known && !tracing::descends_from(notice.sender, getpid())) start_look();
  if (copying_ && waiting_.size() < most_waiting) waiting_.push_back(std::move(peer.socket));
}

void StopService::release_processes() {
  copying_.reset();
  waiting_.clear();
}

void StopService::child_ended(pid_t child) {
  if (child == looker_) looker_ = 0;
}

void StopService::finish(Clock::duration limit) {
  listener_.reset();
  if (copying_) is_readable_within(copying_.get(), std::min<Clock::duration>(limit, 2s));
  release_processes();
  if (looker_ != 0) wait_or_kill(std::exchange(looker_, 0), limit);
}

}  // namespace cutriage::supervisor
