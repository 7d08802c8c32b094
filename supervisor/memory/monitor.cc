#include "supervisor/memory/monitor.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/os/proc.h"
#include "lib/os/sockets.h"
#include "lib/os/tasks.h"
#include "lib/os/units.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/format/supervision.h"
#include "supervisor/live/stack_sampler.h"
#include "supervisor/memory/forecast.h"
#include "supervisor/memory/tensor_forecast.h"
#include "supervisor/output/output_capture.h"
#include "supervisor/tracing/tracer.h"

namespace cutriage::supervisor::memory {
namespace {

using recording::layout::MemoryHeader;
using recording::layout::Victim;

constexpr std::uint64_t shortest_rest = 10 * os::millisecond;
constexpr std::uint64_t longest_rest = 500 * os::millisecond;
constexpr std::uint64_t fastest_growth = 8 * os::gib;  // a second; bounds the rest between samples
constexpr double fast_growth = 64.0 * os::mib;
constexpr std::size_t most_sampled = 4;
constexpr std::size_t most_traced = 32;
constexpr int most_untidy_files = 4;

Cgroup cgroup_of(const std::string& memberships) {
  return {memberships, os::read_text("/proc/self/mountinfo")};
}

void raise_oom_score(int adjustment) {
  const char* path = "/proc/self/oom_score_adj";
  const long score = std::min(std::atol(os::read_text(path).c_str()) + adjustment, 1000L);
  const os::Descriptor file(open(path, O_WRONLY | O_CLOEXEC));
  os::write_all(file.get(), fmt::format("{}", score));
}

}  // namespace

Baseline::Baseline(const std::string& job_folder)
    : folder(job_folder),
      memberships(os::read_text("/proc/self/cgroup")),
      cgroup(cgroup_of(memberships)),
      kills(cgroup),
      file((job_folder + "/").append(recording::memory_file_name)) {}

Monitor::Monitor(Baseline baseline, pid_t job, const JobProcesses& processes, Tracing tracing)
    : base_(std::move(baseline)),
      job_(job),
      tracing_(tracing),
      tree_(job, processes, base_.machine),
      process_files_(base_.folder),
      open_files_(base_.folder),
      budget_(base_.folder),
      new_files_(os::listen_for_nudges(processes.socket_name() + recording::file_socket_suffix)),
      samplers_(base_.folder,
                [this](const auto& folder, pid_t pid, int orders) {
                  const std::uint64_t victim =
                      tree_.members().front().held + killing_limit_.headroom;
                  raise_oom_score(sampler_adjustment(killing_limit_.bytes, victim));
                  run_stack_sampler(folder, pid, orders);
                }),
      tracers_(base_.folder, tracing::run_tracer),
      started_(os::now()) {}

void Monitor::run(int orders) {
  while (rest(take_sample(), orders)) {
  }
  char order = 0;
  const bool has_ended = read(orders, &order, 1) == 1;
  note_endings();
  open_files_.collect_report();
  base_.file.header().ended_ns = os::now();
  if (has_ended || is_living(job_)) {
    base_.file.header().state = has_ended ? MemoryHeader::finished : MemoryHeader::abandoned;
  }
  base_.file.store_header();
  samplers_.finish();
  tracers_.finish();
}

// A job may make hundreds of files in a second, so each new one is a reason to tidy up.
bool Monitor::rest(std::uint64_t time, int orders) {
  const std::uint64_t end = os::now() + time;
  do {
    std::array<pollfd, 2> watched{{{orders, POLLIN}, {new_files_.get(), POLLIN}}};
    poll(watched.data(), watched.size(),
         static_cast<int>((os::excess(end, os::now()) + os::millisecond - 1) / os::millisecond));
    if (watched[0].revents != 0) return false;
    if (watched[1].revents == 0) continue;
    for (int i = 0; i < 1024 && recv(new_files_.get(), nullptr, 0, MSG_DONTWAIT) == 0; ++i)
      ++untidy_files_;
    if (untidy_files_ < most_untidy_files) continue;
    note_endings();  // also finds new processes, whose own pids may mean nothing here
    tidy_up();
  } while (os::now() < end);
  return true;
}

std::uint64_t Monitor::take_sample() {
  const std::uint64_t start = os::processor_time();
  note_endings();
  if (!tree_.members().empty()) {
    follow_cgroup();
    record_usage();
  }
  base_.file.store_header();
  follow_likely_victims();
  process_files_.measure_blocks(tree_.members(),
                                rate_ < fast_growth && urgency() == Urgency::at_ease);
  warn_of_trend();
  warn_of_tensors();
  const std::uint64_t cost = os::processor_time() - start;
  if (!pressure_.is_high()) open_files_.sample(tree_.members());
  if (os::now() >= next_tidying_ && !(pressure_.is_high() && rate_ >= fast_growth)) tidy_up();

  // Sampling takes a hundredth of the time for a calm job, and up to a quarter near the limit.
  const bool is_growing = rate_ >= fast_growth || (pressure_.is_high() && rate_ >= os::mib);
  if (is_growing) return std::max(shortest_rest, cost * (pressure_.is_high() ? 3 : 10));
  const std::uint64_t age = os::now() - started_;
  const std::uint64_t calm =
      std::max(std::clamp(age / 32, shortest_rest, longest_rest), std::min(100 * cost, age / 8));
  const std::uint64_t safe = killing_limit_.headroom / (fastest_growth / 1000) * os::millisecond;
  // Each sample lists all of /proc, so the supervisors of one node share that hundredth.
  return std::min(calm * base_.watchers,
                  std::max({safe, shortest_rest, 10 * cost * base_.watchers}));
}

Urgency Monitor::urgency() const {
  if (pressure_.is_high()) return Urgency::in_a_hurry;
  std::uint64_t held = 0;
  for (const Member& member : tree_.members()) held += member.held;
  return held < killing_limit_.headroom ? Urgency::at_ease : Urgency::watchful;
}

void Monitor::note_endings() {
  MemoryHeader& header = base_.file.header();
  const std::vector<Member> ended = tree_.update(urgency());
  base_.kills.update(ended, killing_limit_, header);
  for (const Member& member : ended) {
    // A victim whose tracer detaches before the exit stop leaves no stacks.
    if (member.got_sigkill && std::ranges::count(traced_, member.pid) != 0) {
      keep_tracers_until_ = os::now() + (2 * os::second);
    }
    process_files_.note_end(member);
    if (std::ranges::count(header.victims, member.pid, &Victim::pid) != 0)
      budget_.note_victim(member.own_pid);
  }
}

// A launcher may put the job in a cgroup of its own.
void Monitor::follow_cgroup() {
  const pid_t largest = tree_.members().front().pid;
  if (os::read_text(os::proc_path(largest, "cgroup")) == base_.memberships) return;
  std::string memberships = os::cgroups_of(largest);
  if (memberships.empty() || memberships == base_.memberships) return;
  base_.memberships = std::move(memberships);
  if (Cgroup cgroup = cgroup_of(base_.memberships); cgroup != base_.cgroup) {
    base_.cgroup = std::move(cgroup);
    base_.kills.move_to(base_.cgroup);
  }
}

void Monitor::record_usage() {
  const MemoryLimit limit = killing_limit(base_.cgroup);
  // A victim's memory may have come free since the tree was updated.
  if (pressure_.is_high() && !is_living(tree_.members().front().pid)) return;
  killing_limit_ = limit;
  const MemoryLimit shared = shared_memory_limit();
  const MemorySample sample{.time_ns = os::now(),
                            .job = tree_.total(),
                            .shared = shared.used,
                            .processes = tree_.members().size(),
                            .limit = binding_limit(killing_limit_, tree_.members())};
  base_.file.add(sample);
  base_.file.header().shared_capacity = shared.bytes;
  base_.file.header().kills_group = static_cast<std::uint64_t>(base_.cgroup.kills_group());
  rate_ = recent_rate(base_.file.samples());
  pressure_.update(sample.time_ns, killing_limit_, sample.job, rate_);
}

void Monitor::follow_likely_victims() {
  if (tracing_ == Tracing::never) return;
  if (auto chosen =
          likely_victims(tree_.members(), sampled_, pressure_.is_high() ? most_sampled : 0);
      chosen != sampled_) {
    sampled_ = std::move(chosen);
    samplers_.follow(sampled_);
  }
  if ((pressure_.is_snapshot_due() || pressure_.is_sample_due()) && !tree_.members().empty()) {
    samplers_.order(tree_.members().front().pid,
                    pressure_.is_snapshot_due() ? SamplerOrder::store : SamplerOrder::sample);
  }
  if (tracing_ != Tracing::always || os::now() < keep_tracers_until_) return;
  if (auto chosen = likely_victims(tree_.members(), traced_, most_traced); chosen != traced_) {
    traced_ = std::move(chosen);
    tracers_.follow(traced_);
  }
  tracers_.replace_dismissed_followers();
}

void Monitor::warn_of_trend() {
  const std::uint64_t time = os::now();
  if (has_warned_ || time < next_forecast_ || tree_.members().empty()) return;
  next_forecast_ = time + std::min((time - started_) / 100, 10 * os::second);
  if (const auto trend = forecast(base_.file.samples()))
    has_warned_ =
        say_if_possible(warning_text(*trend, base_.file.samples().back().limit, base_.folder));
}

void Monitor::warn_of_tensors() {
  if (has_warned_of_tensors_ || os::now() < next_tensor_forecast_) return;
  const std::uint64_t start = os::processor_time();
  for (const Member& member : tree_.members()) {
    const std::string text = tensor_warning(process_files_.latest_file_of(member), base_.folder);
    if (text.empty()) continue;
    has_warned_of_tensors_ = say_if_possible(text);
    break;
  }
  next_tensor_forecast_ = os::now() + (1000 * (os::processor_time() - start));
}

void Monitor::tidy_up() {
  const std::uint64_t start = os::processor_time();
  const bool is_done = budget_.enforce([&](pid_t pid) {
    return std::ranges::any_of(
               tree_.members(),
               [&](const Member& member) { return member.own_pid == pid && member.pid != pid; }) ||
           os::live_thread_of(pid) != 0;
  });
  untidy_files_ = 0;
  next_tidying_ =
      is_done ? os::now() + std::max(os::second, 20 * (os::processor_time() - start)) : 0;
}

}  // namespace cutriage::supervisor::memory
