#include "supervisor/crash/snapshot.h"

#include <fmt/format.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <algorithm>
#include <thread>

#include "lib/os/clock.h"
#include "lib/os/tasks.h"
#include "lib/os/units.h"
#include "supervisor/tracing/snapshot_buffer.h"
#include "supervisor/tracing/tracer.h"

namespace cutriage::supervisor {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t room_per_stack = 2 * os::mib;
constexpr std::size_t most_room = 96 * os::mib;
constexpr int most_listings = 8;  // of listing threads, since more may start meanwhile

}  // namespace

std::string refusal_text(int error) {
  return fmt::format("ptrace was refused ({})", std::generic_category().message(error));
}

std::string late_threads_text(std::size_t count) {
  return fmt::format("{} of its threads did not stop in time", count);
}

StoppedProcess::StoppedProcess(pid_t pid, std::vector<pid_t> only)
    : pid_(pid), only_(std::move(only)) {
  // A dismissed tracer is soon replaced, and the new tracer may attach before we do.
  for (int attempt = 0; attempt < 3 && stopped_.empty() && interrupted_.empty(); ++attempt) {
    seen_.clear();
    dismiss_our_tracer();
    for (int round = 0; round < most_listings && interrupted_.empty() && interrupt_new_threads();
         ++round) {
      await_stops();
    }
  }
}

StoppedProcess::~StoppedProcess() {
  for (const auto& [tid, signal] : stopped_) {
    ptrace(PTRACE_DETACH, tid, nullptr, static_cast<std::uintptr_t>(signal));
  }
}

void StoppedProcess::dismiss_our_tracer() const {
  const auto deadline = os::Clock::now() + 2s;
  for (const pid_t tid : os::threads_of(pid_)) {
    while (tracing::dismiss_tracer_of(pid_, tid) && os::Clock::now() < deadline) {
      std::this_thread::sleep_for(2ms);
    }
  }
}

bool StoppedProcess::interrupt_new_threads() {
  for (const pid_t tid : only_.empty() ? os::threads_of(pid_) : only_) {
    if (!seen_.insert(tid).second) continue;
    if (ptrace(PTRACE_SEIZE, tid, nullptr, nullptr) == 0 &&
        ptrace(PTRACE_INTERRUPT, tid, nullptr, nullptr) == 0) {
      interrupted_.push_back(tid);
    } else if (errno != ESRCH) {
      refusal_ = errno;
    }
  }
  return !interrupted_.empty();
}

void StoppedProcess::await_stops() {
  const auto deadline = os::Clock::now() + 1s;
  const auto has_answered = [&](pid_t tid) {
    int status = 0;
    const pid_t result = waitpid(tid, &status, WNOHANG | __WALL);
    if (result > 0 && WIFSTOPPED(status)) {
      const bool is_ptrace_event = (status >> 16) != 0;
      stopped_[tid] = is_ptrace_event ? 0 : WSTOPSIG(status);
    }
    return result != 0;
  };
  while (std::erase_if(interrupted_, has_answered),
         !interrupted_.empty() && os::Clock::now() < deadline) {
    std::this_thread::sleep_for(100us);
  }
}

Snapshot StoppedProcess::copy(const std::vector<std::uint64_t>& more_stack_pointers) const {
  if (stopped_.empty()) {
    return {.problem = interrupted_.empty() ? refusal_text(refusal_)
                                            : late_threads_text(interrupted_.size())};
  }
  std::vector<pid_t> threads;
  threads.reserve(stopped_.size());
  for (const auto& entry : stopped_) threads.push_back(entry.first);
  tracing::ProgramImage image(pid_, threads.front());
  tracing::SnapshotBuffer buffer(
      std::min(room_per_stack * (threads.size() + more_stack_pointers.size()), most_room));
  buffer.fill(image, threads.front(), threads, more_stack_pointers);
  Snapshot snapshot = buffer.unpack(pid_);
  if (!interrupted_.empty()) snapshot.problem = late_threads_text(interrupted_.size());
  return snapshot;
}

Snapshot snapshot_of_crash(const StoppedProcess& stopped, const std::filesystem::path& process_file,
                           recording::Process& process) {
  process = recording::read_process(process_file);  // now that no other thread can add its crash
  std::vector<std::uint64_t> stack_pointers;
  stack_pointers.reserve(process.crashes.size());
  for (const recording::Crash& crash : process.crashes) stack_pointers.push_back(crash.sp);
  return stopped.copy(stack_pointers);
}

}  // namespace cutriage::supervisor
