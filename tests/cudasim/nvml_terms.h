// What the files of the simulated NVML share.
#pragma once

#include <cstdint>

#pragma GCC visibility push(hidden)
namespace cudasim::nvml {

enum Result : unsigned {
  success = 0,
  invalid_argument = 2,
  not_supported = 3,
  no_permission = 4,
  not_found = 6,
  insufficient_size = 7,
  timeout = 10,
  function_not_found = 13,
  gpu_is_lost = 15,
  version_mismatch = 25,
};

// A handle is one more than the GPU's index, plus `instance` for a MIG instance.
using Handle = std::uintptr_t;
inline constexpr Handle instance = 0x100;

inline int gpu_of(Handle handle) { return static_cast<int>(handle % instance) - 1; }
bool is_lost(Handle handle);

}  // namespace cudasim::nvml
#pragma GCC visibility pop
