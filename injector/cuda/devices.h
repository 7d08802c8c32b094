// Tracks each thread's current device from the job's own calls, without ever querying CUDA.
#pragma once

#include <cstdint>

#include "injector/cuda/invocation.h"

namespace cutriage::injector::cuda {

// After any successful call, nested ones too.
void follow_devices(const Invocation& call);

// The device that the call names, by number or by context, or else the thread's current device.
std::uint8_t device_of(const Invocation& call);

// Our number for a context, or 0.
std::uint16_t context_number(std::uint64_t context);

}  // namespace cutriage::injector::cuda
