// The event `gpu_fault`, which GPU core dumps and logs both give. rules/gpu-fault.yaml declares it.
#pragma once

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

inline constexpr const char* gpu_fault_kind = "gpu_fault";

// Sets the event's fields. Those of `fault` that are not known are left out.
void describe_gpu_fault(const GpuFault& fault, Event& event);
GpuFault gpu_fault_of(const Event& event);

// Reads "1,0,0".
GpuFault::Index parse_gpu_index(std::string_view text);

}  // namespace cutriage::analyzer
