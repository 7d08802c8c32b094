#include "lib/recording/reader/heap_reader.h"

#include <algorithm>
#include <functional>

#include "lib/recording/format/block_shares.h"
#include "lib/recording/format/heap_format.h"

namespace cutriage::recording {
namespace {

constexpr std::size_t most_named_holders = 256;
constexpr std::uint64_t beyond_any_machine = std::uint64_t{1} << 52U;

std::uint64_t plausible(std::uint64_t bytes) { return bytes < beyond_any_machine ? bytes : 0; }

void take_away(std::uint64_t& total, std::uint64_t part) { total -= std::min(total, part); }

std::vector<std::size_t> moments_in_order(const layout::HeapTable& stored) {
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < stored.moments.size(); ++i) {
    if (stored.moments[i] != 0) order.push_back(i);
  }
  std::ranges::sort(order, {}, [&](std::size_t index) { return stored.moments[index]; });
  return order;
}

HeapHolder parse_holder(const layout::HeapHolder& stored, const std::vector<std::size_t>& order) {
  HeapHolder holder{.site = stored.site,
                    .bytes = plausible(stored.bytes),
                    .unmeasured = plausible(stored.unmeasured),
                    .blocks = plausible(stored.blocks),
                    .peak_bytes = plausible(stored.peak_bytes),
                    .peak_blocks = plausible(stored.peak_blocks)};
  for (const std::size_t index : order) {
    holder.history.push_back(std::uint64_t{stored.history_kib[index]} * 1024);
  }
  return holder;
}

// 0 unless the supervisor's measurement is later than the injector's.
std::uint64_t outside_time(const layout::HeapTable& stored, std::size_t index) {
  const layout::WatchedBlock& block = stored.watched[index];
  const std::uint64_t time = stored.outside[index].time_ns;
  return time > std::max(block.placed_ns, block.measured_ns) ? time : 0;
}

std::optional<std::uint64_t> last_measure(const layout::HeapTable& stored, std::size_t index) {
  const layout::WatchedBlock& block = stored.watched[index];
  if (outside_time(stored, index) != 0) return std::min(stored.outside[index].touched, block.size);
  return block.measured_ns != 0 ? std::optional(std::min(block.touched, block.size)) : std::nullopt;
}

void apply_last_measures(const layout::HeapTable& stored, std::vector<HeapHolder>& holders) {
  for (std::size_t i = 0; i < stored.watched.size(); ++i) {
    const layout::WatchedBlock& block = stored.watched[i];
    const auto touched = last_measure(stored, i);
    if (block.address == 0 || block.holder >= holders.size() || !touched) continue;
    HeapHolder& holder = holders[block.holder];
    const std::uint64_t weight = plausible(block.weight);
    if (block.measured_ns == 0) {
      take_away(holder.unmeasured, weight);
    } else {
      take_away(holder.bytes, share_of(weight, block.touched, block.size));
    }
    holder.bytes += share_of(weight, *touched, block.size);
  }
}

LargeAllocation parse_large(const layout::HeapTable& table, const layout::LargeAllocation& stored,
                            WallClock wall_time) {
  LargeAllocation allocation{.time_ns = wall_time(stored.time_ns),
                             .bytes = stored.bytes,
                             .site = stored.site,
                             .tid = stored.tid,
                             .in_flight = stored.state == layout::LargeAllocation::in_flight,
                             .live = stored.state == layout::LargeAllocation::live,
                             .function = text_of(stored.function)};
  for (std::size_t i = 0; i < table.watched.size(); ++i) {
    if (table.watched[i].address == 0 || table.watched[i].allocation != stored.number) continue;
    if (const auto touched = last_measure(table, i)) {
      allocation.touched = allocation.touched.value_or(0) + *touched;
      const std::uint64_t time = std::max(table.watched[i].measured_ns, outside_time(table, i));
      allocation.measured_ns = std::max(allocation.measured_ns, wall_time(time));
    }
  }
  return allocation;
}

std::uint64_t most_held(const HeapHolder& holder) {
  return std::max(holder.bytes + holder.unmeasured, holder.peak_bytes);
}

}  // namespace

Heap parse_heap(const layout::HeapTable& stored, WallClock wall_time) {
  if (stored.given_up != 0) return {.given_up = true};
  Heap heap{.peak_ns = wall_time(stored.peak_ns),
            .gone_ns = wall_time(stored.gone_ns),
            .latest_ns = wall_time(stored.latest_ns),
            .latest_site = static_cast<std::uint32_t>(stored.latest_site)};
  const std::vector<std::size_t> order = moments_in_order(stored);
  for (const std::size_t index : order) {
    heap.moments.push_back(wall_time(stored.moments[index]));
  }
  for (const layout::HeapHolder& holder :
       first(stored.holders, std::max(stored.holder_count, 1U))) {
    heap.holders.push_back(parse_holder(holder, order));
  }
  apply_last_measures(stored, heap.holders);
  std::erase_if(heap.holders, [](const HeapHolder& holder) { return most_held(holder) == 0; });
  std::ranges::stable_sort(heap.holders, std::greater(), most_held);

  for (const layout::LargeAllocation& allocation : stored.large) {
    if (allocation.number != 0) heap.large.push_back(parse_large(stored, allocation, wall_time));
  }
  std::ranges::sort(heap.large, {}, &LargeAllocation::time_ns);
  return heap;
}

std::vector<std::uint32_t> sites_of(const Heap& heap) {
  std::vector<std::uint32_t> sites{heap.latest_site};
  for (const HeapHolder& holder : heap.holders) {
    if (sites.size() < most_named_holders) sites.push_back(holder.site);
  }
  for (const LargeAllocation& allocation : heap.large) sites.push_back(allocation.site);
  return sites;
}

}  // namespace cutriage::recording
