// Gets the registers of a running thread from Linux's perf events, which copy them in a timer
// interrupt. The thread gets no signal, and none of its system calls is interrupted.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "lib/os/files.h"
#include "lib/stacks/architecture.h"

namespace cutriage::supervisor {

struct ThreadSample {
  stacks::Registers registers;
  std::string stack;  // its innermost part, from the stack pointer on
};

class ThreadSampler {
 public:
  explicit ThreadSampler(pid_t tid);
  ThreadSampler(const ThreadSampler&) = delete;
  ThreadSampler& operator=(const ThreadSampler&) = delete;
  ~ThreadSampler();

  // False where perf_event_open is refused, as by kernel.perf_event_paranoid above 2, or by a
  // container's seccomp policy.
  [[nodiscard]] bool works() const { return !ring_.empty(); }

  // None until the thread has run for a moment.
  [[nodiscard]] std::optional<ThreadSample> sample() const;

 private:
  os::Descriptor event_;
  std::span<std::byte> ring_;
};

}  // namespace cutriage::supervisor
