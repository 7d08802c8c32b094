// What a GPU core dump says of a kernel's fault. It reads only the tables and the cubins it needs.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lib/symbols/debug_info.h"

namespace cutriage::symbols {

// Whether an ELF core file is a GPU's.
bool is_gpu_core(int fd);

struct DeviceFrame : SourceFrame {
  std::uint64_t address = 0;
  bool inlined = false;  // into the next frame
};

// What is not known is empty or 0.
struct GpuCore {
  std::uint32_t exception = 0;  // 0 for a dump that was taken on request
  std::string kernel;           // that faulted; else one that was running
  // Of the first thread with the exception. The dump has neither if its warp had exited.
  std::optional<std::array<std::uint32_t, 3>> block;
  std::optional<std::array<std::uint32_t, 3>> thread;
  std::uint64_t faulted_threads = 0;
  std::vector<DeviceFrame> stack;  // innermost first
  // Otherwise the stack shows where the thread stopped, which is some way past the fault.
  bool is_exact = false;
};

// Throws, naming the dump, if its tables are damaged. A damaged cubin only loses names and lines.
GpuCore read_gpu_core(int fd, const std::string& name);

}  // namespace cutriage::symbols
