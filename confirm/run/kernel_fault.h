// What runs show of the kernel that faulted.
#pragma once

#include <string>

namespace cutriage::analyzer {
struct Evidence;
struct Report;
}  // namespace cutriage::analyzer

namespace cutriage::confirm {

// What is not known is empty.
struct KernelFault {
  std::string kernel;
  std::string source;  // "ops.cu:17", of the faulting instruction
  std::string launch;  // "step (train.py:4)", if no other line can have launched the kernel
  bool has_several_launches = false;
};

// The frames of `evidence` must have been classified.
KernelFault kernel_fault_in(const analyzer::Evidence& evidence, const analyzer::Report& report);

// Adds what a later run shows. Lines of different kernels are never mixed.
KernelFault combined(const KernelFault& earlier, const KernelFault& later);

// Whether the kernel and its line are known.
bool is_located(const KernelFault& fault);

// "kernel scatter, at ops.cu:17, launched in step (train.py:4)"
std::string fault_text(const KernelFault& fault);

}  // namespace cutriage::confirm
