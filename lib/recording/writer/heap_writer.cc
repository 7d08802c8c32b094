#include "lib/recording/writer/heap_writer.h"

#include <algorithm>
#include <limits>
#include <span>

namespace cutriage::recording {
namespace {

// The history of a run of any length has a fixed number of moments, spread about evenly. Nothing is
// ever moved, so a kill costs at most the moment being written.
// `times` are in no order, with 0 for a free slot. Returns the index of a free slot, or else of the
// time whose removal leaves the smallest gap once `now` is added. The earliest time always stays.
std::size_t moment_to_replace(std::span<const std::uint64_t> times, std::uint64_t now) {
  std::size_t best = 0;
  std::uint64_t smallest_gap = std::numeric_limits<std::uint64_t>::max();
  for (std::size_t i = 0; i < times.size(); ++i) {
    if (times[i] == 0) return i;
    std::uint64_t before = 0;
    std::uint64_t after = now;
    for (const std::uint64_t other : times) {
      if (other < times[i]) before = std::max(before, other);
      if (other > times[i]) after = std::min(after, other);
    }
    if (before != 0 && after - before < smallest_gap) {
      smallest_gap = after - before;
      best = i;
    }
  }
  return best;
}

using layout::HeapHolder;
using layout::HeapTable;
using layout::LargeAllocation;

std::span<HeapHolder> holders_of(HeapTable& table) {
  return {table.holders.data(),
          std::clamp<std::size_t>(table.holder_count, 1, table.holders.size())};
}

}  // namespace

std::uint16_t holder_for(HeapTable& table, std::uint32_t site) {
  const std::span<HeapHolder> holders = holders_of(table);
  if (site == 0) return 0;
  std::size_t idle = 0;
  for (std::size_t i = 1; i < holders.size(); ++i) {
    if (holders[i].site == site) return i;
    if (holders[i].records != 0) continue;
    if (idle == 0 || holders[i].peak_bytes < holders[idle].peak_bytes) idle = i;
  }
  const std::size_t index = holders.size() < table.holders.size() ? holders.size() : idle;
  if (index == 0) return 0;
  table.holders[index] = {};
  publish(table.holders[index].site, site);
  publish(table.holder_count, std::max(holders.size(), index + 1));
  return index;
}

void add_moment(HeapTable& table, std::uint64_t time_ns) {
  const std::size_t index = moment_to_replace(table.moments, time_ns);
  publish(table.moments[index], 0);
  for (HeapHolder& holder : holders_of(table)) {
    holder.history_kib[index] =
        std::min<std::uint64_t>(holder.bytes / 1024, std::numeric_limits<std::uint32_t>::max());
  }
  publish(table.moments[index], time_ns);
}

void mark_peak(HeapTable& table, std::uint64_t time_ns) {
  for (HeapHolder& holder : holders_of(table)) {
    holder.peak_bytes = holder.bytes;
    holder.peak_blocks = holder.blocks;
  }
  publish(table.peak_ns, time_ns);
}

void add_large_allocation(HeapTable& table, const LargeAllocation& allocation) {
  LargeAllocation& slot = table.large[allocation.number % table.large.size()];
  LargeAllocation unnumbered = allocation;
  unnumbered.number = 0;
  publish(slot.number, 0);
  slot = unnumbered;
  publish(slot.number, allocation.number);
}

void set_state(HeapTable& table, std::uint64_t number, LargeAllocation::State state) {
  LargeAllocation& slot = table.large[number % table.large.size()];
  if (number != 0 && slot.number == number) publish(slot.state, state);
}

}  // namespace cutriage::recording
