// Chooses the allocations that are recorded. Each gets a weight, the bytes that it stands for, such
// that on average the weights of any set of allocations add up to its size.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cutriage::injector::heap {

inline constexpr std::uint64_t sample_interval = std::uint64_t{512} * 1024;  // bytes, on average
// Recorded with its own size, unless its like has proved short-lived.
inline constexpr std::uint64_t exact_block = sample_interval / 4;
// Also listed among the last allocations, and followed as it is resized.
inline constexpr std::uint64_t large_block = 2 * sample_interval;
// Recorded with its own size in any case.
inline constexpr std::uint64_t huge_block = 32 * large_block;

extern constinit thread_local std::uint64_t bytes_until_sample;

// All that most allocations cost. Where it is false, weight_of() must follow.
inline bool passes_unsampled(std::size_t size) {
  if (size > bytes_until_sample || size >= exact_block) [[unlikely]] {
    return false;
  }
  bytes_until_sample -= size;
  return true;
}

// 0 if it is not to be recorded.
std::uint64_t weight_of(std::size_t size);

// Turns a weight below `least` into that, or into 0.
std::uint64_t thin_out(std::uint64_t weight, std::uint64_t least);

// Sizes within about an eighth of each other are of one class.
std::uint64_t size_class(std::uint64_t size);

// A training step allocates and frees the same tensors for ever, and their stacks are costly. So
// allocations are sorted into habits, by caller and size, and a habit whose blocks keep being freed
// is recorded less and less often, until some of them stay.
using Habit = std::uint16_t;
Habit habit_of(const void* caller, std::uint64_t size);
std::uint64_t least_weight(Habit habit, std::uint64_t weight);

// One thread at a time.
void count_recorded(Habit habit);
void count_freed(Habit habit, std::uint64_t weight);
void forget_habits();

}  // namespace cutriage::injector::heap
