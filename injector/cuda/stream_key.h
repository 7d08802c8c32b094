// Tells which stream a call means.
#pragma once

#include <cstddef>
#include <cstdint>

#include "injector/cuda/invocation.h"
#include "injector/cuda/state.h"
#include "injector/cuda/table/rows.h"

namespace cutriage::injector::cuda {

inline constexpr std::uint64_t legacy_stream = 1;
inline constexpr std::uint64_t per_thread_stream = 2;

// The start of cudaLaunchConfig_t. CUlaunchConfig has its stream at the same offset.
struct LaunchConfig {
  Dim3 grid;
  Dim3 block;
  std::size_t shared;
  std::uint64_t stream;
};

struct StreamKey {
  std::uint64_t handle;
  std::int32_t device;
  std::int32_t tid;
};

inline StreamKey key_of(std::uint64_t handle, bool per_thread) {
  if (handle == 0) handle = per_thread ? per_thread_stream : legacy_stream;
  return {handle, thread.device, handle == per_thread_stream ? thread.tid : 0};
}

inline StreamKey key_of(const Invocation& call) {
  std::uint64_t handle = call[Role::stream];
  if (call.function.effect == Effect::launch && !call.has(Role::stream)) {
    const auto* config = call.address<const LaunchConfig>(Role::config);
    handle = config != nullptr ? config->stream : thread.configured_stream;
  }
  return key_of(handle, call.function.per_thread);
}

// Only the default streams have the same handle on every device.
template <typename Known>
bool is_same(const Known& known, const StreamKey& key) {
  return known.handle == key.handle && known.tid == key.tid &&
         (key.handle > per_thread_stream || known.device == key.device);
}

// A quick hash of a stream's key, which seldom collides.
inline std::uint64_t hint_of(const StreamKey& key) {
  const std::uint64_t device = key.handle > per_thread_stream ? 0 : key.device;
  return key.handle ^ (device << 56U) ^ (static_cast<std::uint64_t>(key.tid) << 8U);
}

}  // namespace cutriage::injector::cuda
