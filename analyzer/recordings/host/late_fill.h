// An OOM kill often comes while a block is being filled, and the block's last measurement can be
// any time before that, or missing. The kill itself shows how much memory was taken in between.
#pragma once

#include <cstdint>
#include <optional>

#include "lib/recording/reader/memory_reader.h"
#include "lib/recording/reader/process_reader.h"

namespace cutriage::analyzer {

struct LateFill {
  std::uint32_t site = 0;
  std::uint64_t bytes = 0;        // at most; nothing measured that this block got them
  std::uint64_t in_place_of = 0;  // the size of a block that was never measured, and counts in full
};

// What the last block of an OOM victim may have gained after its last measurement. None if the
// memory at the kill is not known, or if there is a sign that something else took it.
std::optional<LateFill> late_fill_of(const recording::Process& process,
                                     const recording::JobMemory& memory);

}  // namespace cutriage::analyzer
