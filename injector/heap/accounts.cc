#include "injector/heap/accounts.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "injector/bulk.h"
#include "injector/system_calls.h"
#include "lib/recording/format/block_shares.h"
#include "lib/recording/writer/heap_writer.h"

namespace cutriage::injector::heap {
namespace {

using recording::layout::HeapHolder;
using recording::layout::HeapTable;

constexpr std::uint64_t closest_moments = 20 * millisecond;
constexpr std::uint64_t farthest_moments = 60 * second;

struct Totals {
  std::uint64_t bytes = 0;
  std::uint64_t peak = 0;
  std::uint64_t opened_at = 0;
  HeapHolder before_opening{};
};

constinit std::atomic<HeapTable*> table = nullptr;
constinit std::atomic<std::uint64_t> weight = 0;
constinit std::atomic<std::uint64_t> next_moment = 0;
constinit Totals totals;
CUTRIAGE_BULK constinit std::array<std::uint16_t, 2048> likely_holders{};  // by site

std::uint64_t bytes_of(const Block& block) {
  return block.is_measured ? recording::share_of(block.weight, block.touched, block.size) : 0;
}

std::uint64_t unmeasured_of(const Block& block) { return block.is_measured ? 0 : block.weight; }

std::uint64_t count_of(const Block& block) {
  if (block.weight == 0 || block.size == 0) return 0;
  return std::max<std::uint64_t>(block.weight / block.size, 1);
}

}  // namespace

HeapTable* accounts() { return table.load(std::memory_order_acquire); }

void open_accounts(HeapTable& opened) {
  if (accounts() != nullptr) return;
  opened.holders[0] = totals.before_opening;
  totals.opened_at = now();
  table = &opened;
}

void forget_accounts() {
  table = nullptr;
  weight = 0;
  next_moment = 0;
  totals = {};
}

std::uint16_t holder_of(std::uint32_t site) {
  std::uint16_t& index = likely_holders[site % likely_holders.size()];
  if (site == 0 || accounts()->holders[index].site != site)
    index = recording::holder_for(*accounts(), site);
  return index;
}

std::uint64_t total_weight() { return weight.load(std::memory_order_relaxed); }

void record_change(const Block& before, const Block& after) {
  const std::uint16_t index = before.size != 0 ? before.holder : after.holder;
  HeapHolder& holder = accounts() != nullptr ? accounts()->holders[index] : totals.before_opening;
  holder.bytes += bytes_of(after) - bytes_of(before);
  holder.unmeasured += unmeasured_of(after) - unmeasured_of(before);
  holder.blocks += count_of(after) - count_of(before);
  holder.records += static_cast<int>(after.weight != 0) - static_cast<int>(before.weight != 0);
  totals.bytes += bytes_of(after) - bytes_of(before);
  weight.store(total_weight() + after.weight - before.weight, std::memory_order_relaxed);
}

void record_peak_if_higher() {
  if (totals.bytes > totals.peak + (totals.peak / 64)) record_peak();
}

bool is_moment_due(std::uint64_t time) {
  return accounts() != nullptr && time >= next_moment.load(std::memory_order_relaxed);
}

void record_moment(std::uint64_t time) {
  recording::add_moment(*accounts(), time);
  const std::uint64_t age = time - std::min(time, totals.opened_at);
  next_moment = time + std::clamp<std::uint64_t>(age / (2 * recording::layout::heap_moments),
                                                 closest_moments, farthest_moments);
}

void record_peak() {
  if (accounts() == nullptr) return;
  totals.peak = totals.bytes;
  recording::mark_peak(*accounts(), now());
}

}  // namespace cutriage::injector::heap
