#include "supervisor/output/burst_log.h"

#include <algorithm>
#include <utility>

#include "lib/recording/store/output_buffer.h"

namespace cutriage::supervisor {

bool BurstLog::sample(std::uint64_t size, std::uint64_t before_ns, std::uint64_t after_ns) {
  constexpr std::size_t most_bursts = 1024;
  const std::uint64_t previous_ns = std::exchange(sampled_ns_, before_ns);
  if (size <= (bursts_.empty() ? 0 : bursts_.back().end)) return false;
  bursts_.push_back({previous_ns, after_ns, size});
  if (bursts_.size() < most_bursts) return true;
  // Joins the older half in pairs, so that the end of the job stays the most exact.
  for (std::size_t i = 0; i < most_bursts / 4; ++i)
    bursts_[i] = {bursts_[2 * i].after_ns, bursts_[(2 * i) + 1].until_ns, bursts_[(2 * i) + 1].end};
  bursts_.erase(bursts_.begin() + (most_bursts / 4), bursts_.begin() + (most_bursts / 2));
  return true;
}

std::vector<recording::OutputBurst> BurstLog::in_text(std::string_view text,
                                                      std::uint64_t size) const {
  const std::uint64_t left_out = size - std::min<std::uint64_t>(size, text.size());
  std::vector<recording::OutputBurst> bursts = bursts_;
  for (recording::OutputBurst& burst : bursts) {
    const std::uint64_t in_head = std::min<std::uint64_t>(burst.end, recording::output_head_size);
    const std::uint64_t in_tail = burst.end - std::min(burst.end, left_out);
    burst.end = std::min<std::uint64_t>(std::max(in_head, in_tail), text.size());
  }
  return bursts;
}

// Masking removes no line break.
void move_to_masked(std::vector<recording::OutputBurst>& bursts, std::string_view text,
                    std::string_view masked) {
  if (masked.size() == text.size()) return;
  std::size_t line = 0;
  std::size_t masked_line = 0;
  for (recording::OutputBurst& burst : bursts) {
    for (std::size_t end = 0; (end = text.find_first_of("\r\n", line)) < burst.end;) {
      line = end + 1;
      masked_line = masked.find_first_of("\r\n", masked_line) + 1;
    }
    burst.end = burst.end == text.size() ? masked.size() : masked_line;
  }
}

}  // namespace cutriage::supervisor
