// Who had how much of a GPU at one moment, from the hooks of the job's processes and from NVML.
#pragma once

#include <optional>
#include <vector>

#include "analyzer/recordings/recorded_process.h"
#include "lib/recording/store/gpu_samples.h"

namespace cutriage::analyzer {

struct DeviceAccount {
  std::uint64_t time_ns = 0;  // of the last out-of-memory error, or else of the end
  bool ran_out = false;
  std::uint64_t hooked = 0;  // live in this process, as its hooks saw
  std::optional<std::uint64_t> capacity;
  std::optional<std::uint64_t> free;
  std::optional<std::uint64_t> own;  // as NVML saw, with the CUDA context
  const recording::Gpu* gpu = nullptr;
  const recording::GpuSample* sample = nullptr;
  std::vector<DeviceSharer> sharers;  // largest first
  std::vector<int> ranks;             // that have memory there, the process's own among them
};

DeviceAccount account_for(const ProcessEvents& process, int device,
                          const std::vector<ProcessEvents>& job,
                          const recording::GpuSamples& samples, std::uint64_t job_start_ns);

}  // namespace cutriage::analyzer
