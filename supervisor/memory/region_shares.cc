#include "supervisor/memory/region_shares.h"

#include <algorithm>
#include <numeric>

#include "lib/os/proc.h"
#include "lib/os/units.h"
#include "lib/text/strings.h"

namespace cutriage::supervisor::memory {

std::vector<std::uint64_t> touched_by_region(
    std::string_view smaps, std::span<const recording::layout::WatchedBlock> blocks) {
  std::vector<std::size_t> by_size(blocks.size());
  std::iota(by_size.begin(), by_size.end(), 0);
  std::erase_if(by_size, [&](std::size_t i) { return blocks[i].address == 0; });
  std::ranges::sort(by_size, {}, [&](std::size_t i) { return blocks[i].size; });

  std::vector<std::uint64_t> touched(blocks.size());
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  for (const std::string_view line : split(smaps, '\n')) {
    if (const std::size_t dash = line.find('-'); dash < line.find(' ')) {
      start = leading_number(line, 16).value_or(0);
      end = leading_number(line.substr(dash + 1), 16).value_or(0);
    }
    std::uint64_t left = os::amount_of(line, "Rss").value_or(0);
    for (auto i = by_size.begin(); left != 0 && i != by_size.end(); ++i) {
      const auto& block = blocks[*i];
      const std::uint64_t overlap =
          os::excess(std::min(end, block.address + block.size), std::max(start, block.address));
      touched[*i] += std::min(overlap, left);
      left = os::excess(left, overlap);
    }
  }
  return touched;
}

}  // namespace cutriage::supervisor::memory
