// Follows which device each thread uses, from the calls that the job makes. We never ask.
#pragma once

#include <cstdint>

#include "injector/cuda/invocation.h"

namespace cutriage::injector::cuda {

// After any successful call, nested ones too.
void follow_devices(const Invocation& call);

// The one that the call names, by its number or a context, or else the thread's.
std::uint8_t device_of(const Invocation& call);

// Our number for a context, or 0.
std::uint16_t context_number(std::uint64_t context);

}  // namespace cutriage::injector::cuda
