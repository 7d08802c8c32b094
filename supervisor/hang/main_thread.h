// What the main thread of a quiet process waits for, by its habits and its stacks.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "lib/recording/format/frame.h"
#include "supervisor/hang/quiet_time.h"

namespace cutriage::supervisor::hang {

// A thread of a quiet job, with a stack from each snapshot that could read it.
struct SeenThread {
  const ThreadHabits* habits = nullptr;
  std::vector<const std::vector<recording::Frame>*> stacks;

  // Of the last stack. Null if there is none.
  [[nodiscard]] const recording::Frame* innermost_python() const;
  // Whether each stack has a Python frame whose path holds one of these.
  [[nodiscard]] bool stays_in(std::initializer_list<std::string_view> paths) const;
  // Whether the innermost Python frame's path does.
  [[nodiscard]] bool waits_in(std::initializer_list<std::string_view> paths) const;
  // Whether Python itself made the system call, and no library that Python has called.
  [[nodiscard]] bool is_blocked_by_python() const;
};

enum class MainWait : std::uint8_t {
  // These three are no way to wait for another thread's results.
  gpu_or_ranks,
  mutex,
  sleep,    // a single one for all of the quiet time, or a lock with a timeout
  join,     // of a thread
  pool,     // for a result from a pool of threads or processes
  loader,   // for a batch
  handoff,  // for an event, a condition or a queue
  other,
};

MainWait main_wait_of(const SeenThread& main);

}  // namespace cutriage::supervisor::hang
