// The exceptions of a GPU, as NVIDIA's cudadebugger.h numbers them.
#pragma once

#include <cstdint>
#include <string>

namespace cutriage::symbols {

inline constexpr std::uint32_t warp_assert = 12;

// In cuda-gdb's words, such as "Warp Illegal Address" for 14.
std::string gpu_exception_name(std::uint32_t number);

}  // namespace cutriage::symbols
