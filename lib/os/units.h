// Sizes in bytes and durations in nanoseconds, as unsigned numbers.
#pragma once

#include <cstdint>

namespace cutriage::os {

inline constexpr std::uint64_t kib = 1024;
inline constexpr std::uint64_t mib = kib * kib;
inline constexpr std::uint64_t gib = kib * mib;
inline constexpr std::uint64_t millisecond = 1'000'000;
inline constexpr std::uint64_t second = 1000 * millisecond;
inline constexpr std::uint64_t minute = 60 * second;

// Subtracts, and stops at 0.
constexpr std::uint64_t excess(std::uint64_t amount, std::uint64_t over) {
  return amount > over ? amount - over : 0;
}

}  // namespace cutriage::os
