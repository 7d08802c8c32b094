// Notes when a stream of output grows, in bounded memory.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "lib/recording/store/output_times.h"

namespace cutriage::supervisor {

class BurstLog {
 public:
  explicit BurstLog(std::uint64_t start_ns) : sampled_ns_(start_ns) {}

  // `size` is how much the stream had at some time between the two. Returns whether it has grown.
  bool sample(std::uint64_t size, std::uint64_t before_ns, std::uint64_t after_ns);

  // The bursts, with their ends as offsets in `text`: the head and the tail of `size` bytes.
  [[nodiscard]] std::vector<recording::OutputBurst> in_text(std::string_view text,
                                                            std::uint64_t size) const;

 private:
  std::vector<recording::OutputBurst> bursts_;
  std::uint64_t sampled_ns_;
};

// Moves the bursts' ends from `text` to the same lines of `masked`, in which secrets are shorter.
void move_to_masked(std::vector<recording::OutputBurst>& bursts, std::string_view text,
                    std::string_view masked);

}  // namespace cutriage::supervisor
