// A hash table with nonzero keys that takes its memory from mmap, not malloc. It grows up to
// MostEntries slots, and is never destroyed. One thread at a time.
#pragma once

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <span>

#include "injector/system_calls.h"

namespace cutriage::injector::cuda {

template <typename Value, std::size_t MostEntries>
class AddressMap {
 public:
  struct Entry {
    std::uint64_t key;  // 0 in a free slot
    Value value;
  };

  Value* find(std::uint64_t key) {
    Entry* entry = slot_of(key);
    return entry != nullptr && entry->key != 0 ? &entry->value : nullptr;
  }

  // The key's value, zeroed if it is new. Null if there is no room.
  Value* add(std::uint64_t key) {
    if (Value* known = find(key)) return known;
    if (key == 0 || (4 * count_ >= 3 * entries_.size() && !grow())) return nullptr;
    ++count_;
    return &(*slot_of(key) = {key, {}}).value;
  }

  // Moves later entries up, so that no search has to step over a gap.
  void erase(std::uint64_t key) {
    if (find(key) == nullptr) return;
    --count_;
    const std::size_t mask = entries_.size() - 1;
    std::size_t gap = slot_of(key) - entries_.data();
    for (std::size_t i = (gap + 1) & mask; entries_[i].key != 0; i = (i + 1) & mask) {
      if (((i - home_of(entries_[i].key)) & mask) < ((i - gap) & mask)) continue;
      entries_[gap] = entries_[i];
      gap = i;
    }
    entries_[gap].key = 0;
  }

  void clear() {
    std::ranges::fill(entries_, Entry{});
    count_ = 0;
  }

  // Includes the free slots.
  std::span<Entry> slots() { return entries_; }

 private:
  [[nodiscard]] std::size_t home_of(std::uint64_t key) const {
    return ((key ^ key >> 21U) * 0x9e3779b97f4a7c15 >> 32U) & (entries_.size() - 1);
  }

  Entry* slot_of(std::uint64_t key) {
    if (entries_.empty()) return nullptr;
    std::size_t i = home_of(key);
    while (entries_[i].key != 0 && entries_[i].key != key) i = (i + 1) & (entries_.size() - 1);
    return &entries_[i];
  }

  bool grow() {
    const std::size_t size = entries_.empty() ? 256 : 2 * entries_.size();
    if (size > MostEntries) return false;
    void* memory = map_memory(nullptr, size * sizeof(Entry), MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (memory == nullptr) return false;
    const std::span<Entry> old = entries_;
    entries_ = {static_cast<Entry*>(memory), size};
    for (const Entry& entry : old) {
      if (entry.key != 0) *slot_of(entry.key) = entry;
    }
    if (!old.empty()) syscall(SYS_munmap, old.data(), old.size_bytes());
    return true;
  }

  std::span<Entry> entries_;
  std::size_t count_ = 0;
};

}  // namespace cutriage::injector::cuda
