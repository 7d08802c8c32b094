// The slow path of the hooks: what they do for a call that may be recorded. All of it keeps errno,
// calls no allocator of the job's, and does nothing when it interrupts itself.
#pragma once

#include <cstddef>
#include <cstdint>

#include "injector/heap/blocks.h"

namespace cutriage::injector::heap {

struct Request {
  const char* function;
  std::size_t size;
  const void* caller;  // the hook's return address
  bool is_mapping = false;
  bool has_content = false;        // of an earlier block
  const void* replaces = nullptr;  // a block that it frees if it succeeds
};

// Made before the allocator is called, so that a kill in the middle of the call shows it.
class Allocation {
 public:
  explicit Allocation(const Request& request);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation() = default;

  // Null if the call failed.
  void finish(const void* result);

 private:
  void take_aside();
  [[nodiscard]] std::uint64_t choose_weight() const;
  void begin_record();
  void settle_replaced(std::uint64_t address);

  Request request_;
  Block block_;
  unsigned forks_;  // a signal handler may fork in the middle of the call
  std::uint32_t site_ = 0;
  Block* replaced_ = nullptr;
  bool only_resizes_ = false;
  bool is_counted_ = false;
};

// Before the memory goes back, since another thread may get it at once.
void note_free(const void* address);
void note_unmap(const void* address, std::size_t size);

bool is_anonymous_mapping(const void* address);

// Keeps what each site holds now, since the job may free it all on its way out.
void note_refusal();

}  // namespace cutriage::injector::heap
