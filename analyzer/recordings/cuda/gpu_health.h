// What changed for the worse, during a job, on the GPUs that it used.
#pragma once

#include <span>
#include <vector>

#include "analyzer/recordings/recorded_process.h"
#include "lib/recording/store/gpu_samples.h"

namespace cutriage::analyzer {

// `samples` are those of all the job's supervisors on this host: the first takes one at the start,
// and the first to fail takes one then. rules/gpu-health.yaml declares the events.
std::vector<Event> gpu_trouble_of(std::span<const ProcessEvents> processes,
                                  std::span<const recording::GpuSamples> samples,
                                  const std::string& source);

}  // namespace cutriage::analyzer
