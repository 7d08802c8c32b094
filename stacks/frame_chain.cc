#include "stacks/frame_chain.h"

namespace cutriage::stacks {

std::size_t walk_frame_chain(const Registers& registers, const Memory& memory,
                             std::span<std::uint64_t> addresses) {
  constexpr std::uint64_t largest_frame = std::uint64_t{16} << 20U;
  if (addresses.empty()) return 0;
  std::size_t depth = 0;
  addresses[depth++] = registers.pc;

  std::uint64_t lowest = registers.sp;
  std::uint64_t frame = registers.general[architecture.frame_register];
  while (depth < addresses.size() && frame >= lowest && frame - lowest < largest_frame &&
         frame % sizeof(frame) == 0) {
    const auto link = frame_link(frame, memory);
    if (!link || link->return_address == 0) break;
    addresses[depth++] = link->return_address;
    lowest = frame + sizeof(frame);
    frame = link->next_frame;
  }
  return depth;
}

}  // namespace cutriage::stacks
