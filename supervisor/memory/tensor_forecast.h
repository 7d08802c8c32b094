// Warns of tensors that pile up from step to step, before they fill the GPU.
#pragma once

#include <cstdint>
#include <string>

#include "lib/recording/reader/tensor_reader.h"

namespace cutriage::supervisor::memory {

// Empty unless the growth has gone on for at least as long as it has left.
std::string tensor_warning(const recording::DeviceTensors& tensors, std::uint64_t capacity,
                           const std::string& job_folder);

// For a live process's file. Empty also if that cannot be read.
std::string tensor_warning(const std::string& process_file, const std::string& job_folder);

}  // namespace cutriage::supervisor::memory
