#include "supervisor/supervision.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <thread>

#include "lib/os/child_process.h"
#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/format/supervision.h"
#include "supervisor/crash/store_stacks.h"
#include "supervisor/launch/find_software.h"
#include "supervisor/launch/foreign_threads.h"
#include "supervisor/launch/job_limits.h"
#include "supervisor/launch/preload.h"
#include "supervisor/launch/signal_forwarding.h"
#include "supervisor/peers/shared_folder.h"
#include "supervisor/spool/spool.h"

namespace cutriage::supervisor {
namespace {

using namespace std::chrono_literals;

constexpr auto longest_naming = 60s;
// After SIGTERM. A later `analyze` names the frames that are left.
constexpr auto hurried_naming = 300ms;
constexpr auto hurried_collecting = 2s;
constexpr auto longest_report = 120s;
constexpr auto longest_gpu_sample = 250ms;
// For a job that used a GPU, the sample may show that the GPU has failed.
constexpr auto longest_health_sample = 5s;
constexpr std::size_t most_outside_signals = 32;

os::Descriptor open_signals() {
  sigset_t all;
  sigfillset(&all);
  os::Descriptor signals(signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals) os::throw_errno("watch for signals");
  return signals;
}

}  // namespace

void run_report(const fs::path& folder, const Reporter& report) {
  const auto status =
      os::wait_or_kill(os::fork_child({STDERR_FILENO}, [&] { report(folder); }), longest_report);
  if (!status || WIFSIGNALED(*status)) {
    os::say(fmt::format("the analysis did not finish; the recording is in {}", folder.string()));
  }
}

Supervision::Supervision(const Job& job, JobFolder& folder, const JobProcesses& processes)
    : job_(&job),
      job_folder_(&folder),
      folder_(fs::absolute(folder.path())),
      summary_{.command = job.command,
               .host = host_name(),
               .placement = folder.placement(),
               .started_ns = os::wall_clock_ns()},
      processes_(processes.recording_in(folder_)),
      preload_(preload_for_job()),
      output_(folder_),
      crashes_(folder_, processes.socket_name()),
      stops_(folder_, processes_),
      dumps_(processes_.socket_name()),
      signals_(open_signals()),
      witness_(job.command),
      gpus_(folder_, processes_.socket_name(),
            !is_shared() || summary_.placement.local_number <= 0),
      memory_(folder_, job.tracing, is_shared() ? summary_.placement.local_count : 1) {
  summary_.environment = recordable_variables();
  recording::write_summary(folder_ / recording::summary_name, summary_);
}

void Supervision::start_job(const InheritedSignals& inherited) {
  is_under_tool_ = mute_foreign_threads();
  const std::optional<std::string> lack =
      job_->with_injector ? lack_of_room_for_injector() : std::nullopt;
  if (lack)
    os::say(*lack +
            "; running the command without the injector, so CUDA calls, allocations and crash "
            "stacks are not recorded");
  summary_.pid = launch(summary_.command, [&] {
    if (job_->with_injector && !lack) setenv("LD_PRELOAD", preload_.c_str(), 1);
    setenv(recording::job_folder_variable, folder_.c_str(), 1);
    setenv(recording::socket_variable, processes_.socket_name().c_str(), 1);
    if (const std::string terminals = output_.terminals(); !terminals.empty()) {
      setenv(recording::terminals_variable, terminals.c_str(), 1);
    }
    if (job_->tracing != Tracing::never) {
      setenv(recording::tracer_variable, fmt::to_string(getppid()).c_str(), 1);
      prctl(PR_SET_PTRACER, getppid(), 0, 0, 0);  // for a program that takes no preload
    }
    if (job_->cupti) setenv(recording::cupti_variable, "1", 1);
    if (job_->gpu_core) ask_for_gpu_cores(folder_);
    output_.connect_job();
    witness_.introduce_job();
    inherited.restore();
  });
  output_.release_job_ends();
}

const recording::RunSummary& Supervision::watch(const Reporter& report) {
  bool has_started = false;
  while (!hangs_.has_hung() && summary_.ended_ns == 0) {
    try {
      if (!std::exchange(has_started, true)) start_watching(report);
      serve();
    } catch (const std::exception&) {
      // Memory may have run out. The job would not outlive us, so we go on with what we have.
      std::this_thread::sleep_for(10ms);
      reap();
    }
  }
  alarms_.leave();
  if (hangs_.has_hung() && summary_.ended_ns == 0) {
    summary_.ended_ns = os::wall_clock_ns();
    summary_.exit_code = summary_.failed_on.empty() ? hang_exit_code : fail_on_exit_code;
    summary_.signal = 0;
  } else {
    hangs_.leave();
  }
  return summary_;
}

void Supervision::store(bool is_wanted) {
  const bool failed = recording::has_failed(summary_);
  const Kinds sought = failed ? 0 : job_->alarms.tell ? kind::all : job_->alarms.fail_on;
  if (sought != 0)
    signs_ = sought & (signs_in_signals(summary_) | signs_in_processes(folder_, 0s).since({}));
  const bool with_stacks = is_wanted || signs_ != 0;
  if (failed && is_first_of_node_to_fail()) gpus_.ask_for_sample();
  dumps_.finish();
  const bool is_hurried = recording::got_sigterm(summary_);
  named_by_ = os::Clock::now() + (!with_stacks ? 0s : is_hurried ? hurried_naming : longest_naming);
  stops_.finish(named_by_, with_stacks);
  memory_.finish(failed);
  crashes_.finish(named_by_);
  for (const std::string& text : output_.finish()) {
    if (sought != 0 && signs_ == 0) signs_ = signs_in_output(text, sought);
  }
  recording::write_summary(folder_ / recording::summary_name, summary_);
}

bool Supervision::review() {
  // The report on a failure elsewhere in the job covers this part too.
  if (signs_ == 0 || (is_shared() && is_claimed(shared_folder(), recording::mark::failed)))
    return false;
  let_signals_end_us(false);  // a second signal must not replace the job's 0
  const Alarms alarms = find_alarms(job_->alarms, folder_);
  if ((alarms.all & job_->alarms.fail_on) == 0) return alarms.standing != 0 && job_->alarms.tell;
  fail_for(alarms.all & job_->alarms.fail_on);
  summary_.exit_code = fail_on_exit_code;
  recording::write_summary(folder_ / recording::summary_name, summary_);
  if (is_shared()) claim(shared_folder(), recording::mark::failed);
  return true;
}

pid_t Supervision::start_collecting() const {
  if (!job_->collect || !recording::has_failed(summary_)) return 0;
  return os::fork_child({STDERR_FILENO}, [&] {
    try {
      job_->collect(folder_);
    } catch (const std::runtime_error& error) {
      say_if_possible(error.what());
    }
  });
}

void Supervision::store_stacks() {
  const pid_t finder = os::fork_child({}, [&] { store_software(folder_); });
  const pid_t namer = os::fork_child({}, [&] { name_remaining_stacks(folder_); });
  const pid_t collector = start_collecting();
  const auto collected_by = os::Clock::now() + hurried_collecting;
  const auto deadline = recording::got_sigterm(summary_)
                            ? std::max(named_by_, os::Clock::now() + 100ms)
                            : os::Clock::now() + longest_naming;
  for (const pid_t child : {finder, namer}) os::wait_or_kill(child, deadline - os::Clock::now());
  if (collector != 0)
    os::wait_or_kill(collector, std::max(deadline, collected_by) - os::Clock::now());
  if (recording::has_failed(summary_)) {
    gpus_.wait_for_sample(longest_gpu_sample,
                          recording::got_sigterm(summary_) ? 0s : longest_health_sample);
  }
}

fs::path Supervision::shared_folder() const {
  return is_shared() ? fs::absolute(job_folder_->destination()).parent_path() : "";
}

void Supervision::fail_for(Kinds kinds) {
  summary_.failed_on = name_of_kind(kinds);
  if (is_shared())
    claim(shared_folder(), fmt::format("{}{}", recording::mark::ended_for, summary_.failed_on));
}

void Supervision::start_watching(const Reporter& report) {
  memory_.start(summary_.pid, processes_);
  job_folder_->start_copying();
  job_folder_->start_recovery();
  watch_for_hang(report);
  alarms_.start(job_->alarms, summary_.pid, folder_, shared_folder(), output_);
  // A pipe that the job closes must not stay open here, or its peer would wait in vain.
  std::vector<int> own = output_.descriptors();
  own.insert(own.end(),
             {STDERR_FILENO, crashes_.descriptor(), signals_.get(), witness_.descriptor(),
              gpus_.descriptor(), memory_.descriptor(), stops_.listener(), dumps_.descriptor(),
              hangs_.descriptor(), alarms_.descriptor(), job_folder_->descriptor()});
  // A profiler's descriptors cannot be told from inherited ones, and it crashes without them.
  if (!is_under_tool_) os::close_descriptors_except(own);
}

void Supervision::serve() {
  std::array<pollfd, 8> watched{{{signals_.get(), POLLIN},
                                 {crashes_.descriptor(), POLLIN},
                                 {gpus_.descriptor(), POLLIN},
                                 {stops_.listener(), POLLIN},
                                 {stops_.copying(), POLLIN},
                                 {dumps_.descriptor(), POLLIN},
                                 {hangs_.descriptor(), POLLIN},
                                 {alarms_.descriptor(), POLLIN}}};
  poll(watched.data(), watched.size(), static_cast<int>(output_rest_.count()));
  // Also at each crash and signal, so that what was printed before it is known.
  output_rest_ = output_.sample_times();
  if (watched[1].revents != 0) crashes_.accept_crash(processes_);
  if (watched[2].revents != 0) gpus_.receive();
  if (watched[4].revents != 0) stops_.release_processes();
  if (watched[5].revents != 0) dumps_.accept_request(processes_);
  if (watched[6].revents != 0) hangs_.receive();
  signalfd_siginfo signal{};
  while (read(signals_.get(), &signal, sizeof(signal)) == sizeof(signal)) handle(signal);
  // After the signals: a SIGTERM that reached us too has then started the snapshots.
  if (watched[3].revents != 0) stops_.accept_notice();
  // Also after them: a job that has just ended keeps its own ending.
  const Kinds alarm = watched[7].revents != 0 ? alarms_.receive() : 0;
  if (alarm != 0 && summary_.ended_ns == 0 && !hangs_.has_hung()) {
    fail_for(alarm);
    hangs_.condemn(summary_.pid, processes_);
  }
}

bool Supervision::is_first_of_node_to_fail() {
  if (!is_shared()) return true;
  // A launcher may kill us as soon as another rank has gone, so the ending is stored at once.
  recording::write_summary(folder_ / recording::summary_name, summary_);
  const fs::path shared = job_folder_->destination().parent_path();
  claim(shared, recording::mark::failed);
  return claim(shared, fmt::format("{}{}", recording::mark::failed_on, summary_.host));
}

void Supervision::watch_for_hang(const Reporter& report) {
  const fs::path shared = shared_folder();
  const auto publish = [&] {
    if (is_shared() && job_folder_->path() != job_folder_->destination())
      copy_spool(folder_, job_folder_->destination());
  };
  const auto report_once = [&, count = 0]() mutable {
    if (!is_shared() || claim(shared, fmt::format("{}{}", recording::mark::hang, ++count)))
      run_report(is_shared() ? shared : folder_, report);
  };
  hangs_.start({.policy = job_->hang,
                .pid = summary_.pid,
                .processes = processes_,
                .folder = folder_,
                .own_name = job_folder_->destination().filename(),
                .shared_folder = is_shared() ? shared / recording::hang_watch_name : "",
                .supervisors =
                    is_shared() ? summary_.placement.count : std::max(summary_.placement.count, 1),
                .tracing = job_->tracing,
                .output = &output_,
                .publish = publish,
                .report = report_once});
}

void Supervision::handle(const signalfd_siginfo& signal) {
  const int number = static_cast<int>(signal.ssi_signo);
  if (number == SIGCHLD) {
    reap();
    return;
  }
  if (number == SIGWINCH || number == SIGCONT) output_.copy_window_size();
  const std::uint64_t received = os::wall_clock_ns();
  const auto sender = static_cast<pid_t>(signal.ssi_pid);
  const bool from_job = sender != 0 && (sender == summary_.pid || processes_.includes(sender));
  // The snapshots are not waited for. They get a head start while the witness is asked.
  if (number == SIGTERM && job_->tracing != Tracing::never && !hangs_.has_hung() && !from_job)
    stops_.start_snapshots();
  // Once the job is reaped, its pid may be anybody's.
  const bool from_outside =
      summary_.ended_ns != 0 || forward_signal(signal, summary_.pid, witness_);
  if ((!from_outside && sender != summary_.pid) || number == SIGWINCH) return;
  auto& kept = summary_.outside_signals;
  if (kept.size() == most_outside_signals) kept.erase(kept.begin());
  kept.push_back({number, sender, received, from_job});
}

void Supervision::reap() {
  int status = 0;
  for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
    if (WIFSTOPPED(status)) {
      if (child == summary_.pid) stop_with_job(WSTOPSIG(status), child, witness_);
    } else if (child == summary_.pid) {
      summary_.ended_ns = os::wall_clock_ns();
      summary_.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
      summary_.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
      if (recording::has_failed(summary_)) restore_job_folder(folder_);
    } else {
      output_.child_ended(child, status);
      crashes_.child_ended(child);
      gpus_.child_ended(child);
      memory_.child_ended(child);
      job_folder_->child_ended(child);
      stops_.child_ended(child);
      dumps_.child_ended(child);
      hangs_.child_ended(child);
      alarms_.child_ended(child);
    }
  }
}

}  // namespace cutriage::supervisor
