// The small text files of /proc and /sys, any of which may be missing or vanish.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cutriage::supervisor::memory {

inline constexpr std::uint64_t kib = 1024;
inline constexpr std::uint64_t mib = kib * kib;
inline constexpr std::uint64_t gib = kib * mib;
inline constexpr std::uint64_t millisecond = 1'000'000;  // durations are in nanoseconds
inline constexpr std::uint64_t second = 1000 * millisecond;
inline constexpr std::uint64_t minute = 60 * second;

// Empty if it cannot be read.
std::string read_text(const std::string& path);
std::string proc_path(int pid, std::string_view name);

std::vector<std::string_view> split(std::string_view text, char separator);

// None unless the text starts with a number, after any blanks.
std::optional<std::uint64_t> leading_number(std::string_view text, int base = 10);

// The rest of the first line that starts with `key` and a colon or a blank.
std::optional<std::string_view> value_of(std::string_view text, std::string_view key);
// In bytes if it is given in kB.
std::optional<std::uint64_t> amount_of(std::string_view text, std::string_view key);

// Whether this is gVisor. It calls every mapped page resident and private, and every disk 9P.
bool is_in_gvisor();

// CLOCK_MONOTONIC, as the injector's times are.
std::uint64_t now();
// What this process has used.
std::uint64_t processor_time();

constexpr std::uint64_t excess(std::uint64_t amount, std::uint64_t over) {
  return amount > over ? amount - over : 0;
}

}  // namespace cutriage::supervisor::memory
