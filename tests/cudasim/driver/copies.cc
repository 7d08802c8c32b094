// The simulated driver's copies and memsets, which move real bytes.

#include <algorithm>
#include <cstring>
#include <vector>

#include "driver/memory.h"
#include "driver/queue.h"
#include "driver/streams.h"

using cudasim::submit;

namespace {

char* bytes_at(CUdeviceptr pointer) { return reinterpret_cast<char*>(pointer); }

template <typename Value>
CUresult fill(CUdeviceptr to, Value value, std::size_t count, CUstream stream) {
  const auto task = [=] { std::fill_n(reinterpret_cast<Value*>(to), count, value); };
  return submit("cuMemsetAsync", stream, {.type = CU_GRAPH_NODE_TYPE_MEMSET, .task = task});
}

}  // namespace

// As in the real driver, pageable memory is done with by the time that the call returns.
CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  constexpr const char* function = "cuMemcpyAsync";
  cudasim::Work work{.type = CU_GRAPH_NODE_TYPE_MEMCPY,
                     .task = [=] { std::memmove(bytes_at(to), bytes_at(from), bytes); }};
  if (cudasim::is_pageable(from) && !cudasim::tasks_are_done(cudasim::mark(stream))) {
    work.task = [to, staged = std::vector(bytes_at(from), bytes_at(from) + bytes)] {
      std::ranges::copy(staged, bytes_at(to));
    };
  }
  if (const CUresult fault = submit(function, stream, work)) return fault;
  CUstreamCaptureStatus capture{};
  cuStreamIsCapturing(stream, &capture);
  const bool waits = cudasim::is_pageable(to) && capture == CU_STREAM_CAPTURE_STATUS_NONE;
  return waits ? cudasim::wait_for(function, cudasim::mark(stream)) : CUDA_SUCCESS;
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, std::size_t bytes) {
  if (const CUresult fault = cudasim::synchronize("cuMemcpy", nullptr)) return fault;
  std::memmove(bytes_at(to), bytes_at(from), bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, std::size_t count, CUstream stream) {
  return fill(to, value, count, stream);
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, std::size_t count, CUstream stream) {
  return fill(to, value, count, stream);
}

CUresult cuMemsetD8_v2(CUdeviceptr to, unsigned char value, std::size_t count) {
  return fill(to, value, count, nullptr);
}

CUresult cuMemsetD32_v2(CUdeviceptr to, unsigned value, std::size_t count) {
  return fill(to, value, count, nullptr);
}
