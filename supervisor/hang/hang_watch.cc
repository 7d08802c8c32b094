#include "supervisor/hang/hang_watch.h"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "lib/os/child_process.h"
#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/os/proc.h"
#include "lib/os/sockets.h"
#include "lib/os/tasks.h"
#include "lib/os/units.h"
#include "lib/recording/format/job_files.h"
#include "supervisor/hang/activity.h"
#include "supervisor/hang/end_job.h"
#include "supervisor/hang/judgement.h"
#include "supervisor/hang/spin_watch.h"
#include "supervisor/live/take_snapshots.h"
#include "supervisor/output/output_capture.h"
#include "supervisor/peers/peers.h"

namespace cutriage::supervisor {
namespace {

using namespace std::chrono_literals;
using Duration = os::Clock::duration;

// From the watcher to the supervisor: the job's processes, and then that it has hung.
struct WatchMessage {
  enum Kind : std::uint8_t { process, hung, hung_with_peers };
  Kind kind = process;
  pid_t pid = 0;
  std::uint64_t started = 0;
};

constexpr int samples_in_timeout = 10;
constexpr int looks_in_timeout = 4;
constexpr Duration shortest_rest = 50ms;
constexpr Duration longest_rest = 10s;
constexpr Duration longest_sample = 60s;
constexpr Duration longest_wait_for_peers = 60s;
constexpr Duration longest_hang_report = 300s;

constexpr std::size_t most_compared_output = 16 * os::kib;
constexpr std::size_t largest_source = 4 * os::mib;

std::string source_of(pid_t pid, const recording::Frame& frame) {
  const fs::path file = fs::path(os::proc_path(pid, "cwd")) / frame.file;
  try {
    return fs::is_regular_file(file) ? os::read_file(file, largest_source) : "";
  } catch (const std::runtime_error&) {
    return "";
  }
}

class Watcher {
 public:
  Watcher(const WatchedJob& job, std::uint64_t started, int channel)
      : job_(&job),
        started_(started),
        channel_(channel),
        rest_(std::clamp<Duration>(timeout() / samples_in_timeout, shortest_rest, longest_rest)),
        peers_(job.shared_folder, job.own_name) {}

  void run() {
    sample();
    note_progress();
    while (rest(rest_)) {
      if (sample()) {
        note_progress();
        continue;
      }
      if (quiet() >= timeout() / 2 && !is_judged_) prepare_peers();
      if ((!reported_ || job_->policy.ends_job) &&
          quiet() >= timeout() + (peers_.has_met_others() ? rest_ : 0s) && !handle_hang())
        return;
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

  [[nodiscard]] hang::Sighting look_at(const hang::BusyThreads& threads) const {
    return job_->tracing == Tracing::never
               ? hang::without_looking_at(threads)
               : hang::look_at(threads, job_->tracing == Tracing::always);
  }

  [[nodiscard]] bool has_other_nodes() const { return job_->supervisors > 1; }

  hang::Activity measure() {
    hang::NewOutput output;
    for (const auto& gain : job_->output->gains_since(offsets_, most_compared_output)) {
      hang::News& news = gain.is_relayed ? output.relayed : output.in_files;
      news = std::max(news, gain.text ? output_.read(*gain.text) : hang::News::fresh);
    }
    const auto now = os::Clock::now();
    return meter_.add(hang::read_counters(processes_.list(), meter_.counters()), output,
                      std::chrono::nanoseconds(now - std::exchange(measured_, now)).count());
  }

  // A peer's timeout may pass before we have judged our part, so until then we are in doubt. Peers
  // are counted now, while none has finished watching.
  void prepare_peers() {
    peers_.set_doubt(true);
    if (!sees_whole_job_ && job_->supervisors != 0)
      sees_whole_job_ = std::cmp_greater_equal(peers_.count_watchers(), job_->supervisors);
  }

  hang::Judgement judge(const recording::JobSnapshots& snapshots) {
    hang::Judgement judgement =
        hang::judge(meter_.quiet_time(), snapshots, spins_.unseen(), sees_whole_job_, source_of);
    peers_.set_doubt(judgement.kind != hang::Judgement::hung);
    is_judged_ = true;
    return judgement;
  }

  bool sample() {
    sampled_ = os::Clock::now();
    const bool is_own = spins_.shows_progress(measure(), sampled_);
    if (is_own) peers_.set_doubt(false);
    const bool is_elsewhere = peers_.exchange(is_own);
    const bool is_stopped = os::status_of(job_->pid, job_->pid).state == 'T';
    return std::exchange(was_suspended_, false) || is_own || is_elsewhere || is_stopped;
  }

  // A teardown shows activity too, so a job counts as recovered only after lasting progress.
  void note_progress() {
    progressed_ = os::Clock::now();
    meter_.restart_quiet_time(true);
    is_judged_ = false;
    if (!reported_) return;
    if (!resumed_) resumed_ = progressed_;
    if (progressed_ - *resumed_ < std::min<Duration>(timeout(), 60s)) return;
    reported_->went_on = true;
    store(*reported_);
    reported_.reset();
    resumed_.reset();
    has_told_ = false;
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
    const Duration guess = has_other_nodes() ? (2 * rest_) + 10s : 0s;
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

  // Returns whether the job is still stuck, or none if the supervisor is done.
  std::optional<bool> confirm_with_peers(recording::JobSnapshots& snapshots,
                                         hang::Judgement& judgement) {
    if (judgement.kind == hang::Judgement::in_doubt) snapshots.doubt = judgement.reason;
    store(snapshots);
    const std::optional<bool> stands_still = wait_for_peers();
    if (stands_still != true || judgement.kind != hang::Judgement::hung) return stands_still;
    judgement = judge(snapshots);  // with what the job has done meanwhile
    return judgement.kind == hang::Judgement::hung;
  }

  // False if there is nothing more to watch.
  bool handle_hang() {
    const Duration quiet_for = quiet();
    const std::vector<pid_t> processes = processes_.list();
    SnapshotPlan plan{.rounds = 3, .pause = std::min<Duration>(rest_, 500ms)};
    recording::JobSnapshots snapshots = take_snapshots(processes, plan);
    sampled_ = os::Clock::now();
    const bool has_moved = spins_.shows_progress(measure(), sampled_);
    hang::Judgement judgement = judge(snapshots);
    const bool is_own = has_moved || judgement.kind == hang::Judgement::working;
    if (peers_.exchange(is_own) || is_own) {
      note_progress();
      return true;
    }
    snapshots.quiet_ns = std::chrono::nanoseconds(std::min(quiet_for, timeout())).count();
    const std::optional<bool> stands_still = confirm_with_peers(snapshots, judgement);
    if (!stands_still) return false;
    if (*stands_still && job_->policy.ends_job && judgement.kind == hang::Judgement::hung &&
        !peers_.is_any_in_doubt()) {
      // Now that the job is to be ended, its threads may be stopped.
      if (std::ranges::count(snapshots.notes, unread_threads_note) != 0) {
        plan.reading = {.patience = 0s, .may_stop = true};
        const std::uint64_t quiet_ns = snapshots.quiet_ns;
        snapshots = take_snapshots(processes, plan);
        snapshots.quiet_ns = quiet_ns;
      }
      if (!judgement.reason.empty())
        snapshots.notes.push_back(fmt::format("Not taken for progress: {}.", judgement.reason));
      snapshots.ends_job = true;
      store(snapshots);
      hand_over();
      return false;
    }
    if (*stands_still && !std::exchange(has_told_, true)) job_->report();
    reported_ = std::move(snapshots);
    resumed_.reset();
    meter_.restart_quiet_time(!*stands_still);
    sampled_ = progressed_ = os::Clock::now();
    return true;
  }

  // The supervisor reports, and ends the job. If it is killed or stuck first, we do.
  void hand_over() {
    setpgid(0, 0);  // a launcher may kill the supervisor's whole group
    const auto tell = [&](WatchMessage message) {
      send(channel_, &message, sizeof(message), MSG_NOSIGNAL);
    };
    processes_.list();
    for (const auto& [pid, started] : processes_.listed()) tell({.pid = pid, .started = started});
    const bool has_peers = peers_.has_met_others() || has_other_nodes();
    tell({has_peers ? WatchMessage::hung_with_peers : WatchMessage::hung});
    char done = 0;
    if (os::is_readable_within(channel_, longest_hang_report) && recv(channel_, &done, 1, 0) == 1)
      return;
    hang::end_processes(job_->pid, started_, processes_);
  }

  const WatchedJob* job_;
  std::uint64_t started_;  // the command's
  int channel_;
  JobProcesses processes_ = job_->processes;
  Duration rest_;
  hang::Peers peers_;
  hang::ActivityMeter meter_;
  hang::SpinWatch spins_{timeout() / looks_in_timeout,
                         [this](const hang::BusyThreads& threads) { return look_at(threads); }};
  hang::OutputNews output_;
  std::vector<std::uint64_t> offsets_;
  os::Clock::time_point sampled_ = os::Clock::now();
  os::Clock::time_point measured_ = sampled_;
  os::Clock::time_point progressed_ = sampled_;
  bool was_suspended_ = false;
  bool sees_whole_job_ = job_->supervisors == 1;
  bool is_judged_ = false;                           // since the last progress
  bool has_told_ = false;                            // of the hang in reported_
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
    command_started_ = os::start_ticks_of(job.pid);
    watcher_ = os::fork_child(kept, [&] {
      prctl(PR_SET_NAME, "hang-watch");
      Watcher(job, command_started_, theirs).run();
    });
    channel_ = std::move(ends.first);
    command_ = job.pid;
    processes_ = job.processes;
  } catch (const std::system_error& error) {
    say_if_possible(fmt::format("{}; --hang-timeout is off", error.what()));
  }
}

void HangWatch::receive() {
  WatchMessage message;
  if (recv(channel_.get(), &message, sizeof(message), MSG_DONTWAIT) != sizeof(message)) {
    channel_.reset();
  } else if (message.kind != WatchMessage::process) {
    has_hung_ = true;
    has_peers_ = message.kind == WatchMessage::hung_with_peers;
  } else if (processes_) {
    processes_->add_listed(message.pid, message.started);
  }
}

void HangWatch::condemn(pid_t command, const JobProcesses& processes) {
  leave();
  command_ = command;
  command_started_ = os::start_ticks_of(command);
  processes_ = processes;
  has_hung_ = true;
}

void HangWatch::end_job() {
  if (!has_hung_ || !processes_) return;
  hang::end_processes(command_, command_started_, *processes_);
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
