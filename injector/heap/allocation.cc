#include "injector/heap/allocation.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <limits>

#include "injector/heap/accounts.h"
#include "injector/heap/allocation_site.h"
#include "injector/heap/hooks.h"
#include "injector/heap/job_allocator.h"
#include "injector/heap/ledger.h"
#include "injector/heap/spare_arena.h"
#include "injector/heap/timed_lock.h"
#include "injector/heap/watched_blocks.h"
#include "injector/process_file.h"
#include "injector/settings.h"
#include "injector/stack_room.h"
#include "lib/recording/writer/heap_writer.h"

namespace cutriage::injector::heap {
namespace {

using recording::layout::LargeAllocation;

// A process that holds less is not worth a file.
constexpr std::uint64_t smallest_recorded_heap = 16 * large_block;
// Only an allocation of 1/1024 of the heap is listed as large, or small ones would fill the list.
constexpr std::uint64_t least_share = 1024;

constinit std::atomic<bool> sampling = false;
constinit TimedLock lock;
constinit std::uint64_t large_allocations = 0;
constinit unsigned forks = 0;  // the number that led to this process
constinit thread_local bool busy = false;
constinit thread_local bool holds_off_unwinding = false;

// Guards against reentry. Converts to false if this thread may not record now.
class Entry {
 public:
  Entry() : entered_(sampling && !busy && !uses_spare_arena && owns_process_state()) {
    if (entered_) busy = true;
  }
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;
  ~Entry() {
    if (entered_) busy = false;
  }
  explicit operator bool() const { return entered_; }

 private:
  ErrnoKeeper errno_keeper_;
  bool entered_;
};

template <typename Work>
void with_ledger(Work work) {
  const Entry entry;
  if (!entry) return;
  if (lock.take()) {
    with_stack_room(work);
    lock.release();
    return;
  }
  sampling = false;
  if (accounts() != nullptr) accounts()->given_up = 1;
}

std::uint64_t number_of(const void* address) { return reinterpret_cast<std::uint64_t>(address); }

Block* heap_block_at(const void* address) {
  Block* block = block_before(number_of(address) + 1);
  return block != nullptr && block->address == number_of(address) && !block->is_mapping ? block
                                                                                        : nullptr;
}

void keep_up(std::uint64_t allocated) {
  measure_some(allocated);
  if (const std::uint64_t time = now(); is_moment_due(time)) record_moment(time);
}

void before_fork() {
  const ErrnoKeeper errno_keeper;
  holds_off_unwinding = !busy && hold_off_unwinding();
  if (holds_off_unwinding) busy = true;  // other fork handlers may allocate
}

void after_fork() {
  if (!holds_off_unwinding) return;
  resume_unwinding();
  busy = false;
}

}  // namespace

void start_sampling() {
  if (!settings.heap || (settings.job_folder.empty() && settings.out.empty())) return;
  // A leak checker would take the addresses in our tables for references, and miss the leaks.
  if (dlsym(RTLD_DEFAULT, "__lsan_do_leak_check") != nullptr) return;
  if (pthread_atfork(before_fork, after_fork, nullptr) != 0) return;
  find_loader_lock();
  find_job_allocator();
  sampling = true;
}

// Inherited blocks count only for the parent, so that shared pages are counted once.
void restart_sampling_in_child() {
  after_fork();
  if (busy) {
    sampling = false;  // a signal handler forked, and will return into the middle of our work
    return;
  }
  lock.release();
  large_allocations = 0;
  ++forks;
  forget_ledger();
}

void note_exit() {
  if (process_file_if_used() == nullptr) return;
  with_ledger([] {
    if (accounts() != nullptr) measure_some(0);
  });
}

Allocation::Allocation(const Request& request)
    : request_(request),
      block_{.size = request.size, .is_mapping = request.is_mapping},
      forks_(forks) {
  is_counted_ = sampling && !is_inside_allocator(request.caller);
  if (is_counted_ && request.replaces != nullptr) unlist_replaced();
  if (only_resizes_) return;
  block_.bucket = bucket_of(request.caller, request.size);
  block_.weight = choose_weight();
  if (block_.weight != 0) begin_record();
}

// A string that grows by a character is not worth a stack each time.
void Allocation::unlist_replaced() {
  if (!may_be_recorded(request_.replaces)) return;
  with_ledger([&] {
    replaced_ = heap_block_at(request_.replaces);
    if (replaced_ == nullptr) return;
    unlist_block(*replaced_);
    only_resizes_ = replaced_->weight == replaced_->size && request_.size >= large_block &&
                    size_class(request_.size) == size_class(replaced_->size);
  });
}

std::uint64_t Allocation::choose_weight() const {
  const std::uint64_t weight = weight_of(request_.size);
  if (weight == 0 || !is_counted_) return 0;
  // A large block that was resized may be resized again, which is cheap only if it is recorded.
  if (weight >= huge_block || (request_.has_content && request_.size >= large_block)) return weight;
  const std::uint64_t kept =
      thin_out(weight, std::max(least_weight(block_.bucket, weight), least_weight_with_room()));
  if (kept == 0 && is_moment_due(now())) with_ledger([] { keep_up(0); });
  return kept;
}

void Allocation::begin_record() {
  recording::layout::ProcessFile* file = nullptr;
  if (const Entry entry; entry) {
    const bool is_large =
        std::min(block_.weight, huge_block) + total_weight() >= smallest_recorded_heap;
    file = is_large ? process_file() : process_file_if_used();
    if (file != nullptr) site_ = allocation_site(*file, request_.caller);
  }
  if (file == nullptr) return;
  with_ledger([&] {
    open_accounts(file->heap);
    keep_up(request_.size);
    file->heap.latest_site = site_;
    file->heap.latest_ns = now();
    if (request_.size < std::max(large_block, std::min(total_weight() / least_share, huge_block))) {
      return;
    }
    LargeAllocation allocation{.number = block_.allocation = ++large_allocations,
                               .time_ns = now(),
                               .bytes = request_.size,
                               .site = site_,
                               .tid = thread_id(),
                               .state = LargeAllocation::in_flight};
    recording::store_text(allocation.function, request_.function);
    recording::add_large_allocation(file->heap, allocation);
  });
}

void Allocation::settle_replaced(std::uint64_t address) {
  if (address == 0 && request_.size != 0) {
    relist_block(*replaced_, replaced_->address, replaced_->size);
  } else if (only_resizes_) {
    relist_block(*replaced_, address, request_.size);
  } else {
    remove_block(*replaced_);
  }
}

void Allocation::finish(const void* result) {
  if (!is_counted_ || forks_ != forks ||
      (block_.weight == 0 && replaced_ == nullptr && !block_.is_mapping))
    return;
  block_.address = number_of(result);
  with_ledger([&] {
    if (replaced_ != nullptr) settle_replaced(block_.address);
    if (accounts() != nullptr) {
      recording::set_state(*accounts(), block_.allocation,
                           result != nullptr ? LargeAllocation::live : LargeAllocation::gone);
    }
    if (result == nullptr || (block_.weight == 0 && !block_.is_mapping)) return;
    if (accounts() != nullptr) block_.holder = holder_of(site_);
    add_block(block_);
    if (request_.has_content) measure(*block_before(block_.address + 1));
  });
}

void note_free(const void* address) {
  with_ledger([&] {
    if (Block* block = heap_block_at(address)) remove_block(*block);
  });
}

void note_unmap(const void* address, std::size_t size) {
  with_ledger([&] { remove_range(number_of(address), number_of(address) + size); });
}

bool is_anonymous_mapping(const void* address) {
  bool found = false;
  with_ledger([&] {
    const Block* block = block_before(number_of(address) + 1);
    found = block != nullptr && block->is_mapping && number_of(address) < block->end();
  });
  return found;
}

void note_refusal() {
  with_ledger([] {
    if (accounts() == nullptr) return;
    measure_some(std::numeric_limits<std::uint32_t>::max());
    record_peak();
  });
}

}  // namespace cutriage::injector::heap
