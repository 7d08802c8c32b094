// The recorded blocks by address, in memory of our own. One thread at a time, except
// for the filters.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "injector/heap/sampling.h"

namespace cutriage::injector::heap {

struct Block {
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  std::uint64_t weight = 0;  // 0 for a mapping that is kept only to know that it is anonymous
  std::uint64_t touched = 0;
  std::uint64_t allocation = 0;  // the number of its LargeAllocation, or 0
  std::uint16_t holder = 0;
  std::uint16_t watch = 0;  // its index in HeapTable::watched plus 1, or 0
  Bucket bucket = 0;
  bool is_mapping : 1 = false;
  bool is_measured : 1 = false;
  bool is_listed : 1 = false;
  std::uint32_t lower = 0;  // its subtrees, while it is listed
  std::uint32_t higher = 0;

  [[nodiscard]] std::uint64_t end() const { return address + size; }
};

// Counting filters: how many listed blocks have each hash. Near addresses hash near. The counts by
// page are few enough to stay in the processor's cache, and spare most calls a look at the others.
struct AddressFilters {
  std::array<std::uint8_t, std::size_t{1} << 16U> by_page;
  std::array<std::uint8_t, std::size_t{1} << 20U> by_address;
};
[[gnu::visibility("hidden")]] extern constinit AddressFilters filters;

inline std::atomic_ref<std::uint8_t> page_count(std::uint64_t address) {
  return std::atomic_ref(filters.by_page[(address >> 12U) % filters.by_page.size()]);
}

inline std::atomic_ref<std::uint8_t> address_count(std::uint64_t address) {
  return std::atomic_ref(
      filters.by_address[((address >> 4U) ^ (address >> 24U)) % filters.by_address.size()]);
}

// The fast path of free: false for most addresses.
inline bool is_near_recorded(const void* address) {
  return page_count(reinterpret_cast<std::uint64_t>(address)).load(std::memory_order_relaxed) != 0;
}

inline bool may_be_recorded(const void* address) {
  return is_near_recorded(address) &&
         address_count(reinterpret_cast<std::uint64_t>(address)).load(std::memory_order_relaxed) !=
             0;
}

// Null if there is no room. The block is not listed yet.
Block* create_block(const Block& content);
void destroy_block(Block& block);
std::size_t room_for_blocks();
// Includes the free slots, whose `is_listed` is false.
std::span<Block> all_blocks();

// Listed blocks must not overlap.
void list_block(Block& block);
void unlist_block(Block& block);
// The listed block that starts last before `address`, or null.
Block* block_before(std::uint64_t address);

void forget_blocks();

}  // namespace cutriage::injector::heap
