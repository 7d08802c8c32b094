// Which of the machine's GPUs a process means by a device number.
#pragma once

#include "lib/recording/reader/process_reader.h"
#include "lib/recording/store/gpu_samples.h"

namespace cutriage::analyzer {

// Null if the recording does not decide it.
const recording::Gpu* gpu_of(const recording::Process& process, int device,
                             const recording::GpuSample& sample);

// False also if the recordings do not show it.
bool is_same_gpu(const recording::Process& one, int one_device, const recording::Process& other,
                 int other_device, const recording::GpuSample& sample);

}  // namespace cutriage::analyzer
