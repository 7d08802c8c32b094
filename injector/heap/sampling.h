// Chooses the allocations that are recorded. Each gets a weight, the bytes that it stands for, such
// that on average the weights of any set of allocations add up to its size.
#pragma once

#include <cstddef>
#include <cstdint>

#include "injector/heap/shortcuts.h"

namespace cutriage::injector::heap {

inline constexpr std::uint64_t sample_interval = std::uint64_t{512} * 1024;  // bytes, on average
// From this size on, a block is recorded with its own size, unless its bucket is short-lived.
inline constexpr std::uint64_t exact_block = sample_interval / 4;
// From this size on, it is also listed among the last allocations, and tracked across realloc.
inline constexpr std::uint64_t large_block = 2 * sample_interval;
// From this size on, a block is always recorded with its own size.
inline constexpr std::uint64_t huge_block = 32 * large_block;

// The fast path of malloc. If it returns false, the caller must call passes_unsampled().
inline bool is_within_allowance(std::size_t size) {
  if (size >= shortcuts.allowance) [[unlikely]] {
    return false;
  }
  shortcuts.allowance -= size;
  return true;
}

// Renews the allowance, so not for a thread that uses the spare arena. If it returns false, the
// caller must call weight_of().
bool passes_unsampled(std::size_t size);

// 0 if the allocation is not to be recorded.
std::uint64_t weight_of(std::size_t size);

// Rounds a small weight up to `least` or down to 0 at random, so that sums stay unbiased.
std::uint64_t thin_out(std::uint64_t weight, std::uint64_t least);

// Sizes within about an eighth of each other are of one class.
std::uint64_t size_class(std::uint64_t size);

// A training step allocates and frees the same tensors for ever, and their stacks are costly. So
// allocations are put in buckets by caller and size. A bucket whose blocks keep being freed is
// recorded less and less often, until some of its blocks stay live.
using Bucket = std::uint16_t;
Bucket bucket_of(const void* caller, std::uint64_t size);
std::uint64_t least_weight(Bucket bucket, std::uint64_t weight);

// One thread at a time.
void count_recorded(Bucket bucket);
void count_freed(Bucket bucket, std::uint64_t weight);
void forget_buckets();

}  // namespace cutriage::injector::heap
