// The list is a treap, since munmap needs ranges, and a hash table would touch all its pages.

#include "injector/heap/blocks.h"

#include <sys/auxv.h>
#include <sys/mman.h>

#include <cstring>
#include <limits>

#include "injector/bulk.h"

namespace cutriage::injector::heap {
namespace {

using Index = std::uint32_t;  // 0 for none

CUTRIAGE_BULK constinit std::array<Block, 65536> pool{};
constinit Index last_used = 0;
constinit Index first_free = 0;  // the rest follow through `lower`
constinit Index existing = 0;
constinit Index root = 0;

Index index_of(const Block& block) { return &block - pool.data(); }

std::uint64_t priority(Index index) {
  const std::uint64_t mixed = index * 0x9e3779b97f4a7c15;
  return (mixed ^ (mixed >> 32U)) * 0x9e3779b97f4a7c15;
}

Index& link_towards(Index parent, std::uint64_t address) {
  return address < pool[parent].address ? pool[parent].lower : pool[parent].higher;
}

// A count that has reached 255 stays there.
void change_filter(std::uint64_t address, int change) {
  for (const auto count : {address_count(address), page_count(address)}) {
    const std::uint8_t before = count.load(std::memory_order_relaxed);
    if (before != std::numeric_limits<std::uint8_t>::max())
      count.store(before + change, std::memory_order_relaxed);
  }
}

// Dropping whole pages spares a forked child from copying them.
void clear_filter() {
  const std::size_t page = getauxval(AT_PAGESZ);
  auto* const start = reinterpret_cast<std::uint8_t*>(&filters);
  const std::size_t head = -reinterpret_cast<std::uintptr_t>(start) % page;
  const std::size_t middle = (sizeof(filters) - head) / page * page;
  if (madvise(start + head, middle, MADV_DONTNEED) != 0) std::memset(start + head, 0, middle);
  std::memset(start, 0, head);
  std::memset(start + head + middle, 0, sizeof(filters) - head - middle);
}

}  // namespace

CUTRIAGE_BULK constinit AddressFilters filters{};

Block* create_block(const Block& content) {
  if (room_for_blocks() == 0) return nullptr;
  ++existing;
  const Index index = first_free != 0 ? first_free : ++last_used;
  if (first_free != 0) first_free = pool[index].lower;
  pool[index] = content;
  pool[index].is_listed = false;
  return &pool[index];
}

void destroy_block(Block& block) {
  unlist_block(block);
  block = {.lower = first_free};
  first_free = index_of(block);
  --existing;
}

std::size_t room_for_blocks() { return pool.size() - 1 - existing; }

std::span<Block> all_blocks() { return {&pool[1], last_used}; }

void list_block(Block& block) {
  const Index index = index_of(block);
  Index* link = &root;
  while (*link != 0 && priority(*link) > priority(index))
    link = &link_towards(*link, block.address);
  Index* lower = &block.lower;
  Index* higher = &block.higher;
  for (Index rest = *link; rest != 0;) {
    Index*& side = pool[rest].address < block.address ? lower : higher;
    *side = rest;
    side = &link_towards(rest, block.address);
    rest = *side;
  }
  *lower = *higher = 0;
  *link = index;
  block.is_listed = true;
  change_filter(block.address, 1);
}

void unlist_block(Block& block) {
  if (!block.is_listed) return;
  Index* link = &root;
  while (*link != 0 && *link != index_of(block)) link = &link_towards(*link, block.address);
  Index lower = block.lower;
  Index higher = block.higher;
  while (lower != 0 && higher != 0) {
    Index& side = priority(lower) > priority(higher) ? lower : higher;
    *link = side;
    link = &link_towards(side, block.address);
    side = *link;
  }
  *link = lower != 0 ? lower : higher;
  block.is_listed = false;
  change_filter(block.address, -1);
}

Block* block_before(std::uint64_t address) {
  Block* found = nullptr;
  for (Index index = root; index != 0;) {
    Block& block = pool[index];
    if (block.address < address) found = &block;
    index = block.address < address ? block.higher : block.lower;
  }
  return found;
}

void forget_blocks() {
  if (last_used != 0) clear_filter();
  last_used = first_free = existing = root = 0;
}

}  // namespace cutriage::injector::heap
