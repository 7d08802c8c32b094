#include "injector/python/own_memory.h"

#include <link.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csetjmp>
#include <cstring>

#include "injector/settings.h"
#include "injector/system_calls.h"

namespace cutriage::injector::python {
namespace {

constexpr std::uint64_t smallest_page = 4096;

// Reads in place, from pages that Linux has found readable.
class ProbedMemory final : public stacks::Memory {
 public:
  [[nodiscard]] std::optional<std::uint64_t> word_at(std::uint64_t address) const override {
    std::uint64_t word = 0;
    if (!copy(address, &word, sizeof(word))) return std::nullopt;
    return word;
  }

  [[nodiscard]] bool copy_out(std::uint64_t address, std::span<std::byte> bytes) const override {
    if (bytes.size() == sizeof(address)) return copy(address, bytes.data(), sizeof(address));
    return bytes.empty() || copy(address, bytes.data(), bytes.size());
  }

  [[nodiscard]] bool is_reading(std::uint64_t page) const {
    return first_page_ != 0 && first_page_ <= page && page <= last_page_;
  }

 private:
  [[gnu::always_inline]] bool copy(std::uint64_t address, void* place, std::size_t size) const {
    const std::uint64_t first = address / smallest_page;
    const std::uint64_t last = (address + size - 1) / smallest_page;
    if (first == 0 || last < first) return false;
    for (std::uint64_t page = first; page <= last; ++page) {
      std::uint64_t& known = readable_pages_[page % readable_pages_.size()];
      if (known != page && !is_readable(page * smallest_page)) return false;
      known = page;
    }
    first_page_ = first;
    last_page_ = last;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    std::memcpy(place, reinterpret_cast<const void*>(address), size);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    first_page_ = 0;
    return true;
  }

  mutable std::array<std::uint64_t, 64> readable_pages_{};
  mutable std::uint64_t first_page_ = 0;
  mutable std::uint64_t last_page_ = 0;
};

// Slow, but never faults.
class MemoryBySystemCall final : public stacks::Memory {
 public:
  [[nodiscard]] std::optional<std::uint64_t> word_at(std::uint64_t address) const override {
    return value_at<std::uint64_t>(address);
  }

  [[nodiscard]] bool copy_out(std::uint64_t address, std::span<std::byte> bytes) const override {
    const iovec local{bytes.data(), bytes.size()};
    const iovec remote{reinterpret_cast<void*>(address), bytes.size()};
    return syscall(SYS_process_vm_readv, thread_, &local, 1L, &remote, 1L, 0L) ==
           static_cast<long>(bytes.size());
  }

 private:
  pid_t thread_ = thread_id();
};

struct Walk {
  ProbedMemory memory;
  sigjmp_buf way_out;
};

constinit thread_local Walk* current_walk = nullptr;

}  // namespace

constinit thread_local sigjmp_buf* way_out_of_fault = nullptr;

bool faults_reach_our_handler() {
  sigset_t blocked;
  return settings.crash && pthread_sigmask(SIG_BLOCK, nullptr, &blocked) == 0 &&
         sigismember(&blocked, SIGSEGV) == 0 && sigismember(&blocked, SIGBUS) == 0;
}

void walk_own_memory(void (*walk)(const stacks::Memory&, void*), void* argument) {
  if (!faults_reach_our_handler()) return walk(MemoryBySystemCall(), argument);
  Walk own;
  Walk* const interrupted = current_walk;
  current_walk = &own;
  if (sigsetjmp(own.way_out, 0) == 0) walk(own.memory, argument);
  current_walk = interrupted;
}

stacks::python::Export find_own_export(std::string_view name) {
  stacks::python::Export found;
  walk_own_memory([&](const stacks::Memory& memory) {
    found =
        stacks::python::find_export(memory, reinterpret_cast<std::uint64_t>(_r_debug.r_map), name);
  });
  return found;
}

void abandon_walk_if_at_fault(const siginfo_t& info, const ucontext_t& context) {
  const std::uint64_t page = reinterpret_cast<std::uint64_t>(info.si_addr) / smallest_page;
  Walk* walk = current_walk;
  sigjmp_buf* way_out =
      walk != nullptr && walk->memory.is_reading(page) ? &walk->way_out : way_out_of_fault;
  if (way_out == nullptr || info.si_code <= 0) return;
  pthread_sigmask(SIG_SETMASK, &context.uc_sigmask, nullptr);
  siglongjmp(*way_out, 1);
}

}  // namespace cutriage::injector::python
