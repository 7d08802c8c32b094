#include "supervisor/live/read_process.h"

#include <algorithm>
#include <array>
#include <map>
#include <sstream>
#include <thread>

#include "lib/os/clock.h"
#include "lib/os/regions.h"
#include "lib/os/tasks.h"
#include "lib/os/units.h"
#include "supervisor/live/thread_sampler.h"
#include "supervisor/tracing/remote_memory.h"
#include "supervisor/tracing/snapshot_buffer.h"

namespace cutriage::supervisor {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t room_for_python = 16 * os::mib;
// The samplers' ring buffers count as locked memory, of which a user may have little.
constexpr std::size_t most_sampled_at_once = 4;

class ThreadReader {
 public:
  ThreadReader(pid_t pid, int maps, Snapshot& snapshot) : pid_(pid), snapshot_(&snapshot) {
    os::Regions regions(maps);
    while (const std::optional<os::Region> region = regions.next()) {
      if (region->is_readable) region_ends_.push_back(region->end);
    }
  }

  // Returns the threads that are still running, and were not sampled.
  std::vector<pid_t> read(std::vector<pid_t> threads, os::Clock::duration patience) {
    const auto deadline = os::Clock::now() + patience;
    for (auto pause = 100us;; pause = std::min<std::chrono::microseconds>(2 * pause, 2ms)) {
      std::erase_if(threads, [&](pid_t tid) {
        const bool is_done =
            read_blocked(tid) || read_running(tid) || os::status_of(pid_, tid).has_ended;
        if (is_done) samplers_.erase(tid);
        return is_done;
      });
      if (threads.empty() || os::Clock::now() > deadline) return threads;
      std::this_thread::sleep_for(pause);
    }
  }

  void add(pid_t tid, ThreadSnapshot thread) {
    os::TaskStatus status = os::status_of(pid_, tid);
    thread.tid = status.inner_tid;
    thread.name = std::move(status.name);
    thread.page_faults = os::page_faults_of(pid_, tid);
    snapshot_->threads.push_back(std::move(thread));
  }

 private:
  [[nodiscard]] std::string stack_from(pid_t tid, std::uint64_t start) const {
    const auto end = std::ranges::upper_bound(region_ends_, start);
    std::string bytes(
        end == region_ends_.end() ? 0 : std::min(*end - start, tracing::most_per_stack), '\0');
    bytes.resize(tracing::read_remote(tid, start, std::as_writable_bytes(std::span(bytes))));
    return bytes;
  }

  // The file has "running", or else the call's number and arguments, the stack pointer and the
  // program counter. The number is -1 for a thread that is in no call, but in a page fault.
  bool read_blocked(pid_t tid) {
    const std::string call = os::read_task_file(pid_, tid, "syscall");
    std::vector<std::uint64_t> values;
    std::istringstream words(call.substr(call.find(' ') + 1));
    for (std::uint64_t value = 0; words >> std::hex >> value;) values.push_back(value);
    if (values.size() < 2 || values.back() == 0) return false;
    const stacks::Registers registers{.pc = values.back(), .sp = values[values.size() - 2]};
    const std::uint64_t start = registers.sp - stacks::architecture.red_zone;
    std::string stack = stack_from(tid, start);
    if (os::read_task_file(pid_, tid, "syscall") != call) return false;
    snapshot_->memory.add(start, std::move(stack));
    add(tid, {.registers = registers, .is_blocked = true, .is_running = call.starts_with("-1")});
    return true;
  }

  bool read_running(pid_t tid) {
    if (is_refused_ || (samplers_.size() == most_sampled_at_once && !samplers_.contains(tid)))
      return false;
    const ThreadSampler& sampler = samplers_.try_emplace(tid, tid).first->second;
    if (!sampler.works()) {
      samplers_.erase(tid);
      is_refused_ = samplers_.empty() && !os::status_of(pid_, tid).has_ended;
      return false;
    }
    std::optional<ThreadSample> sample = sampler.sample();
    if (!sample) return false;
    const std::uint64_t sp = sample->registers.sp;
    // The outer frames are read later than the sample, but are the last to change.
    sample->stack += stack_from(tid, sp + sample->stack.size());
    // In an epilogue, the tables still place the frame register where it was popped from.
    const std::vector below(stacks::architecture.red_zone / sizeof(std::uint64_t),
                            sample->registers.general[stacks::architecture.frame_register]);
    sample->stack.insert(0, reinterpret_cast<const char*>(below.data()),
                         stacks::architecture.red_zone);
    snapshot_->memory.add(sp - stacks::architecture.red_zone, std::move(sample->stack));
    add(tid, {.registers = sample->registers, .is_running = true});
    return true;
  }

  pid_t pid_;
  Snapshot* snapshot_;
  std::vector<std::uint64_t> region_ends_;
  std::map<pid_t, ThreadSampler> samplers_;
  bool is_refused_ = false;
};

// Returns errno, or 0.
int refusal_to_read(pid_t tid) {
  std::array<std::byte, 1> byte{};
  return tracing::read_remote(tid, 0, byte) == 0 && errno != EFAULT ? errno : 0;
}

std::vector<pid_t> add_by_stopping(pid_t pid, std::vector<pid_t> threads, Snapshot& snapshot) {
  Snapshot stopped = StoppedProcess(pid, threads).copy({});
  std::erase_if(threads, [&](pid_t tid) {
    return std::ranges::count(stopped.threads, os::status_of(pid, tid).inner_tid,
                              &ThreadSnapshot::tid) != 0;
  });
  std::ranges::move(stopped.threads, std::back_inserter(snapshot.threads));
  snapshot.memory.add(std::move(stopped.memory));
  return threads;
}

}  // namespace

Snapshot read_live_process(pid_t pid, tracing::ProgramImage& image, const ReadPlan& plan) {
  const pid_t live = os::live_thread_of(pid);
  if (const int error = refusal_to_read(live)) return {.problem = refusal_text(error)};

  Snapshot threads;
  ThreadReader reader(pid, image.maps(), threads);
  std::vector<pid_t> unread =
      reader.read(plan.threads.empty() ? os::threads_of(pid) : plan.threads, plan.patience);
  if (plan.may_stop && !unread.empty()) unread = add_by_stopping(pid, std::move(unread), threads);
  for (const pid_t tid : unread) reader.add(tid, {.is_running = true});

  tracing::SnapshotBuffer buffer(room_for_python);
  buffer.fill(image, live, {});
  Snapshot snapshot = buffer.unpack(pid);
  snapshot.memory.add(std::move(threads.memory));
  snapshot.threads = std::move(threads.threads);
  std::ranges::sort(snapshot.threads, {}, &ThreadSnapshot::tid);
  for (ThreadSnapshot& thread : snapshot.threads)
    thread.is_running |= thread.tid == snapshot.gil_holder;
  snapshot.unread_threads = unread.size();
  return snapshot;
}

}  // namespace cutriage::supervisor
