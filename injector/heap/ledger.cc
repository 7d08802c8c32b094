#include "injector/heap/ledger.h"

#include <algorithm>
#include <atomic>

#include "injector/heap/accounts.h"
#include "injector/heap/watched_blocks.h"
#include "lib/recording/format/block_shares.h"
#include "lib/recording/writer/heap_writer.h"

namespace cutriage::injector::heap {
namespace {

using recording::layout::LargeAllocation;

constinit std::atomic<std::uint64_t> least_weight_kept = exact_block;

void drop(Block& block) {
  unwatch(block);
  record_change(block, {});
  count_freed(block.bucket, block.weight);
  destroy_block(block);
}

void thin_out_blocks() {
  for (Block& block : all_blocks()) {
    if (!block.is_listed || block.watch != 0) continue;
    const Block before = block;
    block.weight = thin_out(block.weight, least_weight_kept);
    record_change(before, block);
    if (block.weight == 0) drop(block);
  }
}

void make_room() {
  if (room_for_blocks() != 0) return;
  thin_out_blocks();
  while (room_for_blocks() < all_blocks().size() / 4) {
    least_weight_kept = 2 * least_weight_kept;
    thin_out_blocks();
  }
}

void place(const Block& content) {
  make_room();
  Block& block = *create_block(content);
  const bool watched = accounts() != nullptr && block.weight != 0 && block.size >= smallest_watched;
  if (!watched && !block.is_measured) {
    block.touched = block.size;
    block.is_measured = true;
  }
  count_recorded(block.bucket);
  record_change({}, block);
  list_block(block);
  if (watched) watch(block);
}

void place_part(Block part, std::uint64_t start, std::uint64_t end) {
  part.weight = recording::share_of(part.weight, end - start, part.size);
  part.touched = recording::share_of(part.touched, end - start, part.size);
  part.address = start;
  part.size = end - start;
  part.watch = 0;
  place(part);
}

}  // namespace

void add_block(const Block& content) {
  remove_range(content.address, content.end());
  place(content);
}

void relist_block(Block& block, std::uint64_t address, std::uint64_t size) {
  remove_range(address, address + size);
  const Block before = block;
  if (size != block.size) block.weight = size;
  block.touched = std::min(block.touched, size);
  block.address = address;
  block.size = size;
  record_change(before, block);
  list_block(block);
  if (block.watch != 0) watch(block);
}

void remove_block(Block& block) {
  if (accounts() != nullptr) {
    // This block may be what makes the peak.
    if (block.size >= huge_block && block.touched != block.size) measure(block);
    // So may a newer block, together with this block.
    if (block.touched >= large_block) measure_new_blocks(block);
    recording::set_state(*accounts(), block.allocation, LargeAllocation::gone);
  }
  record_peak_if_higher();
  drop(block);
}

void remove_range(std::uint64_t start, std::uint64_t end) {
  for (Block* block = nullptr; (block = block_before(end)) != nullptr && block->end() > start;) {
    const Block whole = *block;
    if (!whole.is_mapping || (start <= whole.address && whole.end() <= end)) {
      remove_block(*block);
      continue;
    }
    drop(*block);
    if (whole.address < start) place_part(whole, whole.address, start);
    if (end < whole.end()) place_part(whole, end, whole.end());
  }
}

std::uint64_t least_weight_with_room() { return least_weight_kept.load(std::memory_order_relaxed); }

void forget_ledger() {
  if (!all_blocks().empty()) forget_buckets();
  forget_blocks();
  forget_watched();
  forget_accounts();
  least_weight_kept = exact_block;
}

}  // namespace cutriage::injector::heap
