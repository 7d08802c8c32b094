// The part of NVML that we use, so that the build needs no toolkit. Tested against nvml.h.
#pragma once

#include <cstdint>

namespace cutriage::supervisor::nvml {

using Device = void*;

inline constexpr int success = 0;
inline constexpr int insufficient_size = 7;
inline constexpr int function_not_found = 13;
inline constexpr int gpu_is_lost = 15;
inline constexpr int uncorrected_errors = 1;
inline constexpr int volatile_counts = 0;
inline constexpr std::uint64_t xid_event = 8;
inline constexpr std::uint64_t value_not_available = ~std::uint64_t{0};

struct Memory {
  std::uint64_t total;
  std::uint64_t free;
  std::uint64_t used;
};

struct MemoryV2 {
  unsigned version = sizeof(MemoryV2) | 2U << 24U;
  std::uint64_t total = 0;
  std::uint64_t reserved = 0;
  std::uint64_t free = 0;
  std::uint64_t used = 0;
};

struct Utilization {
  unsigned gpu;
  unsigned memory;
};

struct ProcessV1 {
  unsigned pid;
  std::uint64_t used;
};

// We keep to this version: drivers disagree on the size of the third.
struct ProcessV2 {
  unsigned pid;
  std::uint64_t used;
  unsigned gpu_instance;
  unsigned compute_instance;
};

struct EventData {
  Device device;
  std::uint64_t type;
  std::uint64_t xid;
  unsigned gpu_instance;
  unsigned compute_instance;
};

}  // namespace cutriage::supervisor::nvml
