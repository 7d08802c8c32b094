// The enums and ids that the writer and readers of CUDA records share. Their numbers are stored.
#pragma once

#include <cstdint>

namespace cutriage::recording {

enum class MemoryKind : std::uint8_t { plain, stream_ordered, virtual_memory, managed, pinned };

// Managed memory may be more than the device has, and pinned memory is the host's.
constexpr bool fills_device(MemoryKind kind) { return kind < MemoryKind::managed; }

// What a failed call was for.
enum class Purpose : std::uint8_t { other, probe, allocate, pin, free, launch, wait, context };

// What is known of a pointer that could not be freed.
enum class PointerState : std::uint8_t { unknown, live, freed, inside_block, foreign };

enum class ProfilerAction : std::uint8_t { subscribe, leave, start, stop, start_range, stop_range };

enum class BackEnd : std::uint8_t {
  not_asked,
  no_driver,  // no CUDA call has succeeded yet
  not_installed,
  no_cupti,
  refused,
  gave_way,
  running,
};

// A graph launch stores a graph id in place of a kernel id: this bit, and the index where its
// kernels start in GraphTable::kernels. A graph whose kernels are not known has all bits set.
inline constexpr std::uint32_t graph_bit = 0x80000000;
inline constexpr std::uint32_t unknown_graph = 0xffffffff;

constexpr bool is_graph(std::uint32_t id) { return id >= graph_bit; }

// Whether a CUDA kernel caused `error`. `release` is the runtime's, or 0; 10.1 renumbered errors.
constexpr bool is_kernels_fault(int error, std::uint32_t release) {
  if (release != 0 && release < 10010) {
    return error == 4 || error == 6 || error == 59 || (error >= 72 && error <= 77);
  }
  return error == 700 || error == 702 || error == 710 || (error >= 714 && error <= 719) ||
         error == 721;
}

// After such an error every call in the process fails.
constexpr bool is_sticky(int error, std::uint32_t release) {
  return is_kernels_fault(error, release) || error == 39 || error == 214 || error == 220 ||
         error == 226 || error == 810 || error == 911;
}

}  // namespace cutriage::recording
