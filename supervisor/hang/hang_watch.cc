#include "supervisor/hang/hang_watch.h"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>
#include <thread>

#include "lib/os/child_process.h"
#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/os/sockets.h"
#include "lib/os/tasks.h"
#include "lib/recording/format/job_files.h"
#include "supervisor/hang/activity.h"
#include "supervisor/hang/known_waits.h"
#include "supervisor/live/take_snapshots.h"
#include "supervisor/memory/process_tree.h"
#include "supervisor/output/output_capture.h"
#include "supervisor/peers/peers.h"

namespace cutriage::supervisor {
namespace {

using namespace std::chrono_literals;
using Duration = os::Clock::duration;

enum class News : char { hung, hung_with_peers };

constexpr int samples_in_timeout = 10;
constexpr Duration shortest_rest = 50ms;
constexpr Duration longest_rest = 10s;
constexpr Duration longest_sample = 60s;
constexpr Duration longest_wait_for_peers = 60s;
constexpr Duration time_to_end = 10s;
constexpr Duration longest_hang_report = 300s;

// A process in an uninterruptible wait, as on a lost GPU, outlasts even SIGKILL.
void signal_and_wait(const std::vector<pid_t>& processes, int signal, Duration limit) {
  for (const pid_t pid : processes) {
    kill(pid, signal);
    if (os::status_of(pid, pid).state == 'T') kill(pid, SIGCONT);
  }
  const auto deadline = os::Clock::now() + limit;
  const auto is_there = [](pid_t pid) {
    return memory::is_living(pid) || !os::status_of(pid, pid).has_ended;
  };
  while (std::ranges::any_of(processes, is_there) && os::Clock::now() < deadline) {
    std::this_thread::sleep_for(10ms);
  }
}

// A launcher passes the signal on, and a second one could break a worker's checkpoint. So the other
// processes get SIGTERM only if they outlive the command.
void end_processes(pid_t command, const std::function<std::vector<pid_t>()>& list) {
  if (memory::is_living(command)) signal_and_wait({command}, SIGTERM, time_to_end);
  if (!memory::is_living(command)) signal_and_wait(list(), SIGTERM, time_to_end);
  signal_and_wait(list(), SIGKILL, 2s);
}

class Watcher {
 public:
  Watcher(const WatchedJob& job, int channel)
      : job_(&job),
        channel_(channel),
        rest_(std::clamp<Duration>(timeout() / samples_in_timeout, shortest_rest, longest_rest)),
        peers_(job.shared_folder, job.own_name) {}

  void run() {
    sample();
    while (rest(rest_)) {
      if (sample()) {
        note_progress();
      } else if ((!reported_ || job_->policy.ends_job) &&
                 quiet() >= timeout() + (peers_.has_met_others() ? rest_ : 0s)) {
        if (!handle_hang()) return;
      }
    }
  }

 private:
  [[nodiscard]] Duration timeout() const { return job_->policy.timeout; }
  [[nodiscard]] Duration quiet() const { return os::Clock::now() - progressed_; }

  // False if the supervisor is done.
  bool rest(Duration time) {
    const auto start = os::Clock::now();
    if (os::is_readable_within(channel_, time)) return false;
    // If we were suspended, so was the job, and it could not make progress.
    const Duration late = os::Clock::now() - start - time;
    was_suspended_ |= late > std::max<Duration>(rest_, 500ms) || start - sampled_ > longest_sample;
    return true;
  }

  // Stacks are sampled only four times in a timeout, until all busy threads are found waiting.
  // The time before that counts as work.
  bool is_computing(const hang::Activity& activity) {
    if (activity.busy.empty()) return false;
    if (job_->tracing == Tracing::never) return true;
    if (!is_spinning_ && os::Clock::now() - stacks_taken_ < timeout() / 4) return true;
    const bool was_spinning = std::exchange(
        is_spinning_, hang::all_in_known_waits(activity.busy, job_->tracing == Tracing::always));
    stacks_taken_ = os::Clock::now();
    return !was_spinning || !is_spinning_;
  }

  hang::Activity measure() {
    return meter_.sample(processes_.list(),
                         {job_->output->relayed_bytes(), job_->output->file_bytes()});
  }

  bool sample() {
    sampled_ = os::Clock::now();
    const hang::Activity activity = measure();
    if (activity.has_progressed) {
      is_spinning_ = false;
      stacks_taken_ = os::Clock::now();
    }
    const bool is_own = activity.has_progressed || activity.is_debugged || is_computing(activity);
    const bool is_elsewhere = peers_.exchange(is_own);
    const bool is_stopped = os::status_of(job_->pid, job_->pid).state == 'T';
    return std::exchange(was_suspended_, false) || is_own || is_elsewhere || is_stopped;
  }

  // A teardown shows activity too, so a job counts as recovered only after lasting progress.
  void note_progress() {
    progressed_ = os::Clock::now();
    if (!reported_) return;
    if (!resumed_) resumed_ = progressed_;
    if (progressed_ - *resumed_ < std::min<Duration>(timeout(), 60s)) return;
    reported_->went_on = true;
    store(*reported_);
    reported_.reset();
    resumed_.reset();
    peers_.watch();
  }

  void store(const recording::JobSnapshots& snapshots) const {
    try {
      os::replace_file(job_->folder / recording::hang_file_name,
                       recording::snapshots_text(snapshots));
      job_->publish();
    } catch (const std::system_error& error) {
      say_if_possible(error.what());
    }
  }

  // Returns whether the job is still stuck, or none if the supervisor is done. Peers that share no
  // folder with us get a fixed time.
  std::optional<bool> wait_for_peers() {
    peers_.finish_watching();
    const bool is_known = peers_.is_any_watching() || peers_.has_met_others();
    const Duration guess = job_->has_other_nodes ? (2 * rest_) + 10s : 0s;
    const Duration longest =
        (2 * rest_) + std::clamp<Duration>(timeout(), 15s, longest_wait_for_peers);
    const auto deadline = os::Clock::now() + (is_known ? longest : guess);
    while (os::Clock::now() < deadline && (!is_known || peers_.is_any_watching())) {
      if (!rest(std::min<Duration>(rest_, 1s))) return std::nullopt;
      // Once all have finished, what moves may be another's teardown.
      if (sample() && (!is_known || peers_.is_any_watching())) return false;
    }
    return true;
  }

  // False if there is nothing more to watch.
  bool handle_hang() {
    const Duration quiet_for = quiet();
    const std::vector<pid_t> processes = processes_.list();
    SnapshotPlan plan{.rounds = 3, .pause = std::min<Duration>(rest_, 500ms)};
    recording::JobSnapshots snapshots = take_snapshots(processes, plan);
    sampled_ = os::Clock::now();
    if (measure().has_progressed || peers_.exchange(false)) {
      progressed_ = os::Clock::now();
      return true;
    }
    snapshots.quiet_ns = std::chrono::nanoseconds(std::min(quiet_for, timeout())).count();
    store(snapshots);
    const std::optional<bool> stands_still = wait_for_peers();
    if (!stands_still) return false;
    if (*stands_still && job_->policy.ends_job) {
      // Now that the job is to be ended, its threads may be stopped.
      if (std::ranges::count(snapshots.notes, unread_threads_note) != 0) {
        plan.reading = {.patience = 0s, .may_stop = true};
        const std::uint64_t quiet_ns = snapshots.quiet_ns;
        snapshots = take_snapshots(processes, plan);
        snapshots.quiet_ns = quiet_ns;
      }
      snapshots.ends_job = true;
      store(snapshots);
      hand_over(processes);
      return false;
    }
    if (*stands_still) job_->report();
    reported_ = std::move(snapshots);
    resumed_.reset();
    sampled_ = progressed_ = os::Clock::now();
    return true;
  }

  // The supervisor reports, and ends the job. If it is killed or stuck first, we do.
  void hand_over(std::vector<pid_t> processes) {
    const bool has_peers = peers_.has_met_others() || job_->has_other_nodes;
    const News news = has_peers ? News::hung_with_peers : News::hung;
    send(channel_, &news, 1, MSG_NOSIGNAL);
    char done = 0;
    if (os::is_readable_within(channel_, longest_hang_report) && recv(channel_, &done, 1, 0) == 1)
      return;
    end_processes(job_->pid, [&] {
      std::erase_if(processes, [](pid_t pid) { return !memory::is_living(pid); });
      return processes;
    });
  }

  const WatchedJob* job_;
  int channel_;
  JobProcesses processes_ = job_->processes;
  Duration rest_;
  hang::Peers peers_;
  hang::ActivityMeter meter_;
  os::Clock::time_point sampled_ = os::Clock::now();
  os::Clock::time_point progressed_ = sampled_;
  os::Clock::time_point stacks_taken_ = sampled_;
  bool is_spinning_ = false;
  bool was_suspended_ = false;
  std::optional<recording::JobSnapshots> reported_;  // a hang from which the job has not recovered
  std::optional<os::Clock::time_point> resumed_;
};

}  // namespace

void HangWatch::start(const WatchedJob& job) {
  if (job.policy.timeout == 0s) return;
  try {
    auto ends = os::socket_pair();
    const int theirs = ends.second.get();
    std::vector<int> kept = job.output->files();
    kept.insert(kept.end(), {STDERR_FILENO, theirs});
    watcher_ = os::fork_child(kept, [&] {
      prctl(PR_SET_NAME, "hang-watch");
      Watcher(job, theirs).run();
    });
    channel_ = std::move(ends.first);
    command_ = job.pid;
    processes_ = job.processes;
  } catch (const std::system_error& error) {
    say_if_possible(fmt::format("{}; --hang-timeout is off", error.what()));
  }
}

void HangWatch::receive() {
  News news{};
  if (recv(channel_.get(), &news, 1, MSG_DONTWAIT) != 1) {
    channel_.reset();
    return;
  }
  has_hung_ = true;
  has_peers_ = news == News::hung_with_peers;
}

void HangWatch::condemn(pid_t command, const JobProcesses& processes) {
  leave();
  command_ = command;
  processes_ = processes;
  has_hung_ = true;
}

void HangWatch::end_job() {
  if (!has_hung_ || !processes_) return;
  processes_->list();  // while the command lives, so that all whom it leaves are known
  end_processes(command_, [&] { return processes_->list(); });
  leave();
  // The init of many containers reaps nothing.
  while (waitpid(-1, nullptr, WNOHANG) > 0) {
  }
}

void HangWatch::leave() {
  has_hung_ = false;
  if (channel_) send(channel_.get(), "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
  if (watcher_ != 0) os::wait_or_kill(std::exchange(watcher_, 0), 2s);
  channel_.reset();
}

}  // namespace cutriage::supervisor
