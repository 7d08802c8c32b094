#include "lib/symbols/gpu/exceptions.h"

#include <fmt/format.h>

#include <map>

namespace cutriage::symbols {

std::string gpu_exception_name(std::uint32_t number) {
  static const std::map<std::uint32_t, const char*> names{
      {4, "Warp Illegal Instruction"},
      {5, "Warp Out of range Address"},
      {6, "Warp Misaligned Address"},
      {7, "Warp Invalid Address Space"},
      {8, "Warp Invalid PC"},
      {9, "Warp Hardware Stack Overflow"},
      {10, "Device Illegal Address"},
      {12, "Warp Assert"},
      {14, "Warp Illegal Address"},
      {17, "Cluster out of range address"},
      {18, "Cluster target block not present"},
      {19, "Warp Stack Canary"},
      {20, "Warp Tensor Memory Access Check"},
      {21, "Warp Tensor Memory Leak"},
      {22, "Warp Call Requires Newer Driver"},
      {23, "Warp Misaligned PC"},
      {24, "Warp PC Overflow"},
      {25, "Warp Misaligned Register"},
      {26, "Warp Illegal Instruction Encoding"},
      {27, "Warp Illegal Instruction Parameter"},
      {28, "Warp Out of Range Register"},
      {29, "Warp Illegal Constant Address Access"},
      {30, "Warp MMU Fault"},
      {31, "Warp Barrier Arrival Mismatch"},
      {32, "Warp Shared Memory Issue"},
      {33, "Warp API Stack Error"},
      {34, "Warp Block Not Present"},
      {35, "Warp User Stack Overflow"},
      {0xffffffff, "Device Unknown Exception"}};
  const auto found = names.find(number);
  return found != names.end() ? found->second : fmt::format("GPU exception {}", number);
}

}  // namespace cutriage::symbols
