#include "supervisor/live/thread_sampler.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <bit>

#include "lib/os/files.h"
#include "lib/os/units.h"

namespace cutriage::supervisor {
namespace {

constexpr std::uint64_t period_ns = 100'000;
// The ring takes one sample. Since it is never marked as read, Linux drops later samples.
constexpr std::size_t ring_size = 64 * os::kib;
constexpr std::uint32_t stack_size = 48 * 1024;

os::Descriptor open_event(pid_t tid, bool only_in_user_mode) {
  perf_event_attr settings{.type = PERF_TYPE_SOFTWARE,
                           .size = sizeof(settings),
                           .config = PERF_COUNT_SW_TASK_CLOCK,
                           .sample_period = period_ns,
                           .sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER};
  settings.exclude_kernel = only_in_user_mode ? 1 : 0;
  settings.sample_regs_user = stacks::architecture.sampled_registers;
  settings.sample_stack_user = stack_size;
  return os::Descriptor(
      static_cast<int>(syscall(SYS_perf_event_open, &settings, tid, -1, -1, PERF_FLAG_FD_CLOEXEC)));
}

}  // namespace

// Where it is allowed, a thread is also sampled in the midst of a long system call.
ThreadSampler::ThreadSampler(pid_t tid) : event_(open_event(tid, false)) {
  if (!event_) event_ = open_event(tid, true);
  if (!event_) return;
  const std::size_t size = sysconf(_SC_PAGESIZE) + ring_size;
  void* ring = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, event_.get(), 0);
  if (ring != MAP_FAILED) ring_ = {static_cast<std::byte*>(ring), size};
}

ThreadSampler::~ThreadSampler() {
  if (works()) munmap(ring_.data(), ring_.size());
}

std::optional<ThreadSample> ThreadSampler::sample() const {
  if (!works()) return std::nullopt;
  auto& control = *reinterpret_cast<perf_event_mmap_page*>(ring_.data());
  const std::uint64_t written = std::atomic_ref(control.data_head).load(std::memory_order_acquire);
  const std::span<const std::byte> records = ring_.last(ring_size);
  for (std::uint64_t at = 0; at < written;) {
    const auto& header = *reinterpret_cast<const perf_event_header*>(&records[at]);
    const auto* words = reinterpret_cast<const std::uint64_t*>(&header + 1);
    at += header.size;
    if (header.type != PERF_RECORD_SAMPLE || *words++ != PERF_SAMPLE_REGS_ABI_64) continue;
    stacks::LinuxRegisters values{};
    const int count = std::popcount(stacks::architecture.sampled_registers);
    std::copy_n(words, count, values.begin());
    // Next come the room for the stack, the stack, and how much of that room it takes.
    const std::uint64_t room = words[count];
    const std::uint64_t* stack = &words[count + 1];
    const std::uint64_t size = room == 0 ? 0 : stack[room / sizeof(std::uint64_t)];
    return ThreadSample{stacks::architecture.from_sample(values),
                        std::string(reinterpret_cast<const char*>(stack), size)};
  }
  return std::nullopt;
}

}  // namespace cutriage::supervisor
