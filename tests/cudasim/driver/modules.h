// Modules and libraries, of which the simulator keeps only the names of kernels and variables.
#pragma once

#include <cuda.h>

#include <string>

namespace cudasim {

// What a CUfunction or a CUkernel points to. A launch takes either. None is ever destroyed.
struct Kernel {
  std::string name;
  CUfunction function;  // for a CUfunction, itself
};

inline const Kernel& kernel_at(const void* handle) { return *static_cast<const Kernel*>(handle); }

}  // namespace cudasim
