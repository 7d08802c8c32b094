// The rows of the text report about the GPU of the process that failed first.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "analyzer/model/report.h"

namespace cutriage::analyzer {

// Whether a process had freed most of its memory by the time of this account, as JAX does at its
// exit.
bool is_only_leftovers(const DeviceMemory& device);

// The lines of the user's code that hold the most of the GPU that ran out.
std::vector<std::string> device_holder_lines(const Report& report, std::size_t width);

// The other processes on that GPU.
std::vector<std::string> sharer_lines(const Report& report, std::size_t width);

// The kernels that were launched since the last clean synchronization, the last one first.
std::vector<std::string> kernel_lines(const Report& report, std::size_t width);

}  // namespace cutriage::analyzer
