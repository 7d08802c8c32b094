// Estimates how much of a block is resident, for both the injector and the supervisor. Signal-safe,
// and free of floating point, whose flags belong to the job.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace cutriage::recording {

// `amount` times `part` over `whole`, where part is at most whole.
constexpr std::uint64_t share_of(std::uint64_t amount, std::uint64_t part, std::uint64_t whole) {
  if (part >= whole) return amount;
  if (amount == whole) return part;
  for (; whole >> 31U != 0; whole >>= 1U) part >>= 1U;
  return (amount / whole * part) + (amount % whole * part / whole);
}

inline constexpr std::size_t window_pages = 256;
inline constexpr std::size_t most_windows = 256;

// The bytes of a block that lie in touched pages. `count(first_page, pages)` counts the touched
// pages of one window, or fails. A huge block is estimated from windows spread evenly over it.
template <typename Count>
std::optional<std::uint64_t> touched_bytes(std::uint64_t address, std::uint64_t size,
                                           std::uint64_t page_size, Count count) {
  const std::uint64_t first = address / page_size;
  const std::uint64_t pages = ((address + size - 1) / page_size) + 1 - first;
  const std::uint64_t stride = std::max(window_pages, (pages + most_windows - 1) / most_windows);
  std::uint64_t touched = 0;
  for (std::uint64_t start = 0; start < pages; start += stride) {
    const std::uint64_t stretch = std::min(stride, pages - start);
    const std::uint64_t window = std::min(window_pages, stretch);
    const std::optional<std::uint64_t> found =
        count(first + start + ((stretch - window) / 2), window);
    if (!found) return std::nullopt;
    touched += share_of(stretch, *found, window);
  }
  return share_of(size, touched, pages);
}

}  // namespace cutriage::recording
