// For aarch64 and ppc64le: reads ahead along a path of four-byte instructions, and undoes a call.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>

#include "lib/stacks/architecture.h"

namespace cutriage::stacks {

struct Flow {
  enum Kind : std::uint8_t { onward, jump, branch, decided, dead_end };
  Kind kind = onward;
  std::int64_t distance = 0;  // of a jump, or of a branch that is taken
};

// The signed field of `width` bits that starts at bit `lowest`.
inline std::int64_t signed_field(std::uint32_t instruction, unsigned lowest, unsigned width) {
  return static_cast<std::int32_t>(instruction << (32 - lowest - width)) >> (32 - width);
}

inline std::optional<Registers> undo_call_by_link(const Registers& registers,
                                                  const Memory& /*memory*/) {
  Registers caller = registers;
  caller.pc = registers.link;
  return caller;
}

// Feeds instructions to a fresh Reader until it has decided. A path may loop or end in a trap, so a
// few paths are tried.
template <typename Reader>
std::optional<Reader> read_ahead(std::uint64_t pc, const Memory& memory) {
  constexpr int longest_path = 2048;
  for (std::uint32_t choices : {0U, 0x9e3779b9U, ~0U}) {
    Reader reader;
    std::uint64_t at = pc & ~std::uint64_t{3};
    for (int count = 0; count < longest_path; ++count) {
      const auto word = memory.word_at(at & ~std::uint64_t{7});
      if (!word) break;
      const Flow flow = reader.read(static_cast<std::uint32_t>(*word >> (at % 8 * 8)));
      if (flow.kind == Flow::decided) return reader;
      if (flow.kind == Flow::dead_end) break;
      if (flow.kind == Flow::branch) choices = std::rotl(choices, 1);
      const bool jumps = flow.kind == Flow::jump || (flow.kind == Flow::branch && choices % 2 == 1);
      at += jumps ? flow.distance : 4;
    }
  }
  return std::nullopt;
}

}  // namespace cutriage::stacks
