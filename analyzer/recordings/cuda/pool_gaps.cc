#include "analyzer/recordings/cuda/pool_gaps.h"

#include <algorithm>
#include <cmath>

namespace cutriage::analyzer {
namespace {

// From c10/core/AllocatorConfig.h: kSmallSize, kMinLargeAlloc, large_segment_size_, kRoundLarge.
constexpr double largest_small_block = 1 << 20;
constexpr double least_lone_block = 10 << 20;
constexpr double shared_segment = 20 << 20;
constexpr double segment_rounding = 2 << 20;

// Of the room. Gaps of all kinds took up to 13% in trials where neither kind below stood out, and
// the other kinds up to 4% where one did.
constexpr double usable_share = 0.87;
constexpr double share_of_other_gaps = 0.04;
// Segments do not shrink with the pool. In one of 256 MiB, those other gaps still took 30.
constexpr double least_other_gaps = 32 << 20;

// The part of a segment that one block takes, with its share of what is left over.
double footprint_of(double block) {
  if (block <= largest_small_block) return block;
  if (block < least_lone_block) return shared_segment / std::floor(shared_segment / block);
  return std::ceil(block / segment_rounding) * segment_rounding;
}

// Segments have ends that no block fits. And smaller blocks split the largest one once it is freed,
// so that the next step needs another.
double known_gaps(const StepNeed& need, double share) {
  double ends = 0;
  for (const auto& [size, bytes] : need.blocks) {
    if (size <= 0 || bytes <= 0) continue;
    // What is left over are smaller tensors, such as dropout's masks, and those do fit the ends.
    const double count = std::floor((bytes / size) + 0.1);
    const double smaller = std::max(0.0, bytes - (count * size));
    ends += (count * (footprint_of(share * size) - (share * size))) - (share * smaller);
  }
  return std::max(ends, share * need.largest_block);
}

}  // namespace

double share_that_fits(const StepNeed& need, double room) {
  const auto fits = [&](double share) {
    const double least = share * need.largest_block > largest_small_block ? least_other_gaps : 0;
    const double other_gaps = std::max(share_of_other_gaps * room, least);
    return (share * need.bytes) + known_gaps(need, share) + other_gaps <= room;
  };
  double high = std::clamp(usable_share * room / need.bytes, 0.0, usable_share);
  if (fits(high)) return high;
  double low = 0;
  for (int halvings = 0; halvings < 32; ++halvings) {
    const double middle = (low + high) / 2;
    (fits(middle) ? low : high) = middle;
  }
  return low;
}

}  // namespace cutriage::analyzer
