// Decides when an OOM kill may be near, and whose stacks to sample then.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "lib/recording/format/memory_format.h"
#include "supervisor/memory/process_tree.h"

namespace cutriage::supervisor::memory {

class Pressure {
 public:
  // `limit` is where the OOM killer acts, and `rate` the job's growth in bytes a second.
  void update(std::uint64_t time, const recording::layout::MemoryLimit& limit, std::uint64_t job,
              double rate);

  [[nodiscard]] bool is_high() const { return high_at_.has_value(); }
  // Storing a snapshot takes memory, so one is due only each time that the headroom has halved.
  [[nodiscard]] bool is_snapshot_due() const { return is_snapshot_due_; }
  // A sampler may rest through the last moments, so it is woken each time that the headroom halves.
  [[nodiscard]] bool is_sample_due() const { return is_sample_due_; }

 private:
  std::optional<std::uint64_t> high_at_;  // the last time
  std::optional<std::uint64_t> headroom_at_snapshot_;
  std::uint64_t snapshot_at_ = 0;
  bool is_snapshot_due_ = false;
  std::optional<std::uint64_t> headroom_at_sample_;  // while the pressure is high
  bool is_sample_due_ = false;
};

// The largest members, in the order of their pids. So that near equals do not take turns, those in
// `followed` stay, and give way only to the very largest.
std::vector<pid_t> likely_victims(const std::vector<Member>& members,
                                  const std::vector<pid_t>& followed, std::size_t most);

// Linux may choose a second victim while the first one's pages are unmapped but not yet free. That
// would be the supervisor, and its command dies with it. So the stack samplers rank between the
// two. Returns what to add to their oom_score_adj, or 0 if they could then outrank a `victim` of
// that size.
int sampler_adjustment(std::uint64_t limit, std::uint64_t victim);

}  // namespace cutriage::supervisor::memory
