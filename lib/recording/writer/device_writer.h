// Writes a device's history of live bytes, and its floor at each step. One thread at a time.
#pragma once

#include <cstdint>

#include "lib/recording/format/cuda_format.h"

namespace cutriage::recording {

void set_live(layout::Device& device, std::uint64_t bytes, std::uint64_t time_ns);
void end_step(layout::Device& device);

}  // namespace cutriage::recording
