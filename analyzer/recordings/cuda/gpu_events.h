// The GPUs of a run folder: each process's memory on each GPU, and the other processes there.
#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "analyzer/recordings/recorded_process.h"
#include "lib/recording/store/gpu_samples.h"

namespace cutriage::analyzer {

// Empty where there was no NVML.
recording::GpuSamples read_gpu_samples(const std::filesystem::path& folder);

// `processes` are those of `own`, in the same order. `job` has all the job's processes on that
// host.
void add_device_events(std::vector<ProcessEvents>& own, const std::vector<ProcessEvents>& job,
                       const recording::GpuSamples& samples, std::uint64_t job_start_ns,
                       std::span<Process> processes);

// The GPUs at the last sample that NVML answered.
void add_machine_gpus(const recording::GpuSamples& samples, Evidence& evidence);

}  // namespace cutriage::analyzer
