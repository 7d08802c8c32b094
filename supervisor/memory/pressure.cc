#include "supervisor/memory/pressure.h"

#include <algorithm>

#include "lib/os/units.h"

namespace cutriage::supervisor::memory {
namespace {

constexpr std::uint64_t widest_margin = 8 * os::gib;
constexpr double seconds_to_sample = 1.5;
constexpr double seconds_to_snapshot = 0.5;
// Storing a snapshot takes memory, and a sampler that waits for that misses the kill.
constexpr std::uint64_t room_for_snapshot = 8 * os::mib;
constexpr std::uint64_t closest_snapshots = 2 * os::second;
constexpr std::uint64_t calm_before_relief = 3 * os::second;
// Memory that rises and falls with each step must not cost a snapshot each time.
constexpr std::uint64_t snapshot_memory = 10 * os::minute;

}  // namespace

void Pressure::update(std::uint64_t time, const recording::layout::MemoryLimit& limit,
                      std::uint64_t job, double rate) {
  const std::uint64_t margin = std::min(limit.bytes / 10, widest_margin);
  // The OOM killer picks the largest process, so a small job on a full machine is not at risk.
  const bool is_at_risk = limit.bytes != 0 && job >= limit.used / 20;
  const auto is_within = [&](double seconds) {
    return is_at_risk &&
           limit.headroom < std::max(margin, static_cast<std::uint64_t>(rate * seconds));
  };
  if (is_within(seconds_to_sample)) high_at_ = time;
  if (high_at_ && time - *high_at_ > calm_before_relief) high_at_.reset();

  if (!high_at_) headroom_at_sample_.reset();
  is_sample_due_ = high_at_ && limit.headroom < headroom_at_sample_.value_or(2 * margin) / 2;
  if (is_sample_due_) headroom_at_sample_ = limit.headroom;

  if (!high_at_ && time - snapshot_at_ > snapshot_memory) headroom_at_snapshot_.reset();
  const bool is_news = !headroom_at_snapshot_ || (limit.headroom < *headroom_at_snapshot_ / 2 &&
                                                  time - snapshot_at_ >= closest_snapshots);
  is_snapshot_due_ = is_news && is_within(seconds_to_snapshot) && limit.headroom < 3 * margin &&
                     limit.headroom >= room_for_snapshot;
  if (!is_snapshot_due_) return;
  headroom_at_snapshot_ = limit.headroom;
  snapshot_at_ = time;
}

std::vector<pid_t> likely_victims(const std::vector<Member>& members,
                                  const std::vector<pid_t>& followed, std::size_t most) {
  std::vector<pid_t> chosen;
  for (const bool takes_any : {false, true}) {
    for (const Member& member : members) {
      const bool is_first_choice =
          &member == &members.front() || std::ranges::count(followed, member.pid) != 0;
      if (chosen.size() < most && is_first_choice != takes_any) chosen.push_back(member.pid);
    }
  }
  std::ranges::sort(chosen);
  return chosen;
}

int sampler_adjustment(std::uint64_t limit, std::uint64_t victim) {
  constexpr std::uint64_t above_supervisor = 32 * os::mib;
  const std::uint64_t step = std::max<std::uint64_t>(limit / 1000, 1);  // of oom_score_adj
  const std::uint64_t steps = (above_supervisor + step - 1) / step;
  return limit != 0 && victim > 2 * steps * step ? static_cast<int>(steps) : 0;
}

}  // namespace cutriage::supervisor::memory
