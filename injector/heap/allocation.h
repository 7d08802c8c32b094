// The slow path of the malloc hooks, for a call that may be recorded. Every function keeps errno,
// never calls the job's allocator, and does nothing when it is reentered.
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
  bool has_content = false;        // copied from an earlier block
  const void* replaces = nullptr;  // a block that it frees if it succeeds
};

// Constructed before the allocator is called, so that a kill during the call shows the request.
class Allocation {
 public:
  explicit Allocation(const Request& request);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation() = default;

  // `result` is null if the call failed.
  void finish(const void* result);

 private:
  void unlist_replaced();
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

// Call before the memory is released, since another thread may get the same address at once.
void note_free(const void* address);
void note_unmap(const void* address, std::size_t size);

bool is_anonymous_mapping(const void* address);

// After a refused allocation: saves what each site holds, before the job frees it all and exits.
void note_refusal();

}  // namespace cutriage::injector::heap
