// Modules and libraries, of which the simulator uses the names of kernels and variables.
#pragma once

#include <cuda.h>

#include <string>

namespace cudasim {

// What a CUfunction or a CUkernel points to. A launch takes either. None is ever destroyed.
struct Kernel {
  std::string name;
  CUfunction function;  // for a CUfunction, itself
  // Where a GPU core dump finds its code: its module's cubin, or its name within the program.
  const std::string* cubin = nullptr;
  const char* registered_name = nullptr;
};

inline const Kernel& kernel_at(const void* handle) { return *static_cast<const Kernel*>(handle); }

}  // namespace cudasim
