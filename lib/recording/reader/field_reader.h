// Reads the fields of a process file without trusting them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string>

namespace cutriage::recording {

inline std::string text_of(std::span<const char> field) {
  return {field.begin(), std::ranges::find(field, '\0')};
}

template <typename T, std::size_t Size>
std::span<const T> first(const std::array<T, Size>& items, std::uint64_t count) {
  return {items.data(), std::min<std::uint64_t>(count, Size)};
}

// Turns the process's monotonic times into nanoseconds since the Unix epoch. 0 stays 0.
struct WallClock {
  std::uint64_t offset_ns = 0;
  std::uint64_t operator()(std::uint64_t monotonic_ns) const {
    return monotonic_ns == 0 ? 0 : monotonic_ns + offset_ns;
  }
};

}  // namespace cutriage::recording
