#include "injector/python/own_memory.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <csetjmp>
#include <cstring>

#include "injector/settings.h"
#include "injector/system_calls.h"

namespace cutriage::injector::python {
namespace {

constexpr std::uint64_t smallest_page = 4096;

struct Read {
  std::uint64_t first_page;
  std::uint64_t last_page;
  sigjmp_buf way_out;
};

constinit thread_local Read* current_read = nullptr;

bool copy_unless_faulting(Read& read, const void* source, std::span<std::byte> bytes) {
  Read* const interrupted = current_read;
  if (sigsetjmp(read.way_out, 0) != 0) {
    current_read = interrupted;
    return false;
  }
  current_read = &read;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  std::memcpy(bytes.data(), source, bytes.size());
  std::atomic_signal_fence(std::memory_order_seq_cst);
  current_read = interrupted;
  return true;
}

bool faults_reach_our_handler() {
  sigset_t blocked;
  return settings.crash && pthread_sigmask(SIG_BLOCK, nullptr, &blocked) == 0 &&
         sigismember(&blocked, SIGSEGV) == 0 && sigismember(&blocked, SIGBUS) == 0;
}

bool copy_through_kernel(std::uint64_t address, std::span<std::byte> bytes) {
  const iovec local{bytes.data(), bytes.size()};
  const iovec remote{reinterpret_cast<void*>(address), bytes.size()};
  return syscall(SYS_process_vm_readv, thread_id(), &local, 1L, &remote, 1L, 0L) ==
         static_cast<long>(bytes.size());
}

}  // namespace

OwnMemory::OwnMemory() : survives_faults_(faults_reach_our_handler()) {}

std::optional<std::uint64_t> OwnMemory::word_at(std::uint64_t address) const {
  return value_at<std::uint64_t>(address);
}

bool OwnMemory::copy_out(std::uint64_t address, std::span<std::byte> bytes) const {
  if (bytes.empty()) return true;
  if (!survives_faults_) return copy_through_kernel(address, bytes);
  Read read;
  read.first_page = address / smallest_page;
  read.last_page = (address + bytes.size() - 1) / smallest_page;
  if (read.first_page == 0 || read.last_page < read.first_page) return false;
  for (std::uint64_t page = read.first_page; page <= read.last_page; ++page) {
    std::uint64_t& known = readable_pages_[page % readable_pages_.size()];
    if (known != page && !is_readable(page * smallest_page)) return false;
    known = page;
  }
  return copy_unless_faulting(read, reinterpret_cast<const void*>(address), bytes);
}

void abandon_read_if_at_fault(const siginfo_t& info, const ucontext_t& context) {
  const std::uint64_t page = reinterpret_cast<std::uint64_t>(info.si_addr) / smallest_page;
  Read* read = current_read;
  if (read == nullptr || info.si_code <= 0 || page < read->first_page || page > read->last_page) {
    return;
  }
  pthread_sigmask(SIG_SETMASK, &context.uc_sigmask, nullptr);
  siglongjmp(read->way_out, 1);
}

}  // namespace cutriage::injector::python
