#include "supervisor/memory/monitor.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>

#include "supervisor/child_process.h"
#include "supervisor/memory/forecast.h"
#include "supervisor/memory/kernel_files.h"
#include "supervisor/memory/warning.h"

namespace cutriage::supervisor::memory {
namespace {

using recording::layout::MemoryHeader;
using recording::layout::Victim;

constexpr std::uint64_t shortest_rest = 10 * millisecond;
constexpr std::uint64_t longest_rest = 500 * millisecond;
constexpr std::uint64_t fastest_growth = 8 * gib;  // a second, that a rest allows for
constexpr double fast_growth = 64.0 * mib;
constexpr std::size_t most_armed = 4;
constexpr std::size_t most_armed_on_request = 32;

Cgroup cgroup_of(const std::string& memberships) {
  return {memberships, read_text("/proc/self/mountinfo")};
}

bool takes_a_line(int fd) {
  pollfd request{fd, POLLOUT, 0};
  return poll(&request, 1, 0) == 1 && (request.revents & POLLOUT) != 0;
}

}  // namespace

Baseline::Baseline(const std::string& job_folder)
    : folder(job_folder),
      supervisor(getpid()),
      memberships(read_text("/proc/self/cgroup")),
      cgroup(cgroup_of(memberships)),
      kills(cgroup),
      file((job_folder + "/").append(recording::memory_file_name)) {}

Monitor::Monitor(Baseline baseline, pid_t job, Tracing tracing)
    : base_(std::move(baseline)),
      job_(job),
      tracing_(tracing),
      tree_(job, base_.supervisor),
      process_files_(base_.folder),
      trap_(base_.folder),
      started_(now()) {}

void Monitor::run(int orders) {
  while (!is_readable_within(orders, std::chrono::nanoseconds(look()))) {
  }
  char order = 0;
  const bool has_ended = read(orders, &order, 1) == 1;
  note_endings();
  base_.file.header().ended_ns = now();
  if (has_ended || is_living(job_)) {
    base_.file.header().state = has_ended ? MemoryHeader::finished : MemoryHeader::abandoned;
  }
  base_.file.store_header();
  trap_.finish();
}

std::uint64_t Monitor::look() {
  const std::uint64_t start = processor_time();
  note_endings();
  if (!tree_.members().empty()) {
    follow_cgroup();
    add_sample();
  }
  base_.file.store_header();
  set_trap();
  process_files_.measure_blocks(tree_.members());
  warn_of_trend();
  const std::uint64_t cost = processor_time() - start;
  tidy_up();

  // A calm job is looked at for a hundredth of the time, and one in danger for up to a quarter.
  const bool is_growing = rate_ >= fast_growth || (pressure_.is_high() && rate_ >= mib);
  if (is_growing) return std::max(shortest_rest, cost * (pressure_.is_high() ? 3 : 10));
  const std::uint64_t age = now() - started_;
  const std::uint64_t calm =
      std::max(std::clamp(age / 32, shortest_rest, longest_rest), std::min(100 * cost, age / 8));
  const std::uint64_t safe = killing_limit_.headroom / (fastest_growth / 1000) * millisecond;
  // Each look lists all of /proc, so the supervisors of one node share that hundredth.
  return std::min(calm * base_.watchers,
                  std::max({safe, shortest_rest, 10 * cost * base_.watchers}));
}

void Monitor::note_endings() {
  MemoryHeader& header = base_.file.header();
  const std::vector<Member> ended = tree_.look(pressure_.is_high());
  base_.kills.look(ended, killing_limit_, header);
  for (const Member& member : ended) {
    // A victim that is disarmed on its way to the exit stop gives up nothing.
    if (member.got_sigkill && std::ranges::count(armed_, member.pid) != 0) {
      armed_until_ = now() + (2 * second);
    }
    process_files_.note_end(member,
                            std::ranges::count(header.victims, member.pid, &Victim::pid) != 0);
  }
}

// A launcher may put the job in a cgroup of its own.
void Monitor::follow_cgroup() {
  std::string memberships = read_text(proc_path(tree_.members().front().pid, "cgroup"));
  if (memberships.empty() || memberships == base_.memberships) return;
  base_.memberships = std::move(memberships);
  if (Cgroup cgroup = cgroup_of(base_.memberships); cgroup != base_.cgroup) {
    base_.cgroup = std::move(cgroup);
    base_.kills.move_to(base_.cgroup);
  }
}

void Monitor::add_sample() {
  const MemoryLimit limit = killing_limit(base_.cgroup);
  // A victim's memory may have come free since it was looked at.
  if (pressure_.is_high() && !is_living(tree_.members().front().pid)) return;
  killing_limit_ = limit;
  const MemoryLimit shared = shared_memory_limit();
  const MemorySample sample{.time_ns = now(),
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

void Monitor::set_trap() {
  if (tracing_ == Tracing::never || now() < armed_until_) return;
  const std::size_t most =
      tracing_ == Tracing::always ? most_armed_on_request : (pressure_.is_high() ? most_armed : 0);
  if (auto chosen = likely_victims(tree_.members(), armed_, most); chosen != armed_) {
    armed_ = std::move(chosen);
    trap_.arm(armed_);
  }
  trap_.replace_dismissed_tracers();
  if (pressure_.is_snapshot_due() && !tree_.members().empty()) {
    trap_.save_snapshot(tree_.members().front().pid);
  }
}

void Monitor::warn_of_trend() {
  const std::uint64_t time = now();
  if (has_warned_ || time < next_forecast_ || tree_.members().empty()) return;
  next_forecast_ = time + std::min((time - started_) / 100, 10 * second);
  const auto trend = forecast(base_.file.samples());
  if (!trend || !takes_a_line(STDERR_FILENO)) return;
  has_warned_ = true;
  say(warning_text(*trend, base_.file.samples().back().limit, base_.folder));
}

void Monitor::tidy_up() {
  if (now() < next_tidying_ || (pressure_.is_high() && rate_ >= fast_growth)) return;
  const std::uint64_t start = processor_time();
  process_files_.drop_old_files(tree_.members());
  next_tidying_ = now() + std::max(second, 20 * (processor_time() - start));
}

}  // namespace cutriage::supervisor::memory
