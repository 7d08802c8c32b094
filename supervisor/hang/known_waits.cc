#include "supervisor/hang/known_waits.h"

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

namespace cutriage::supervisor::hang {
namespace {

using recording::Frame;
using Prefixes = std::span<const std::string_view>;

// The driver compiles CUDA kernels in these, which can take minutes.
constexpr auto compilers =
    std::to_array<std::string_view>({"libnvidia-ptxjitcompiler", "libnvidia-nvvm",
                                     "libnvidia-gpucomp", "libnvrtc", "libnvJitLink"});
// Whatever these call is part of their waiting.
constexpr auto waiting_libraries = std::to_array<std::string_view>(
    {"libcuda.so", "libnccl", "libnvshmem", "libmpi", "libopen-pal", "libucp.", "libfabric."});
constexpr auto waiting_functions = std::to_array<std::string_view>(
    {"ncclProxy", "ncclGroupEnd", "ncclCommGetAsyncError", "ncclCommInit", "ncclSocket",
     "bootstrapRoot", "sched_yield", "__sched_yield", "__GI___sched_yield", "pthread_spin_lock",
     "__pthread_spin_lock", "opal_progress", "MPIDI_progress",
     "gloo::transport::", "c10d::ProcessGroupNCCL::WorkNCCL::", "c10d::nccl2::WorkNCCL::"});
// These wait only when they are innermost, since they also run the job's own loops.
constexpr auto thread_pools =
    std::to_array<std::string_view>({"libgomp", "libomp.", "libomp-", "libiomp"});
constexpr auto system_libraries =
    std::to_array<std::string_view>({"libc.", "libc-", "libpthread", "linux-vdso"});

bool has_prefix(std::string_view text, Prefixes prefixes) {
  return std::ranges::any_of(prefixes,
                             [&](std::string_view each) { return text.starts_with(each); });
}

bool is_in(const Frame& frame, Prefixes libraries) {
  return has_prefix(std::string_view(frame.module).substr(frame.module.rfind('/') + 1), libraries);
}

}  // namespace

bool is_in_system_library(const Frame& frame) { return is_in(frame, system_libraries); }

bool is_known_wait(const std::vector<Frame>& stack) {
  const auto innermost = std::ranges::find_if_not(stack, is_in_system_library);
  if (innermost != stack.end() && is_in(*innermost, thread_pools)) return true;
  // Python that a library has called back is the job's own work.
  for (const Frame& frame : stack) {
    if (frame.python || is_in(frame, compilers)) return false;
    if (is_in(frame, waiting_libraries) || has_prefix(frame.function, waiting_functions))
      return true;
  }
  return false;
}

}  // namespace cutriage::supervisor::hang
