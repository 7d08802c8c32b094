// What the threads of a job have been doing since it last made clear progress.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <initializer_list>
#include <map>
#include <vector>

#include "supervisor/hang/counters.h"

namespace cutriage::supervisor::hang {

// Each number counts samples.
struct ThreadHabits {
  pid_t inner_tid = 0;
  int samples = 0;
  int runs = 0;       // it ran, and not just to wait for the GPU
  int gpu_waits = 0;  // it spun or polled for the GPU
  int busy = 0;       // it used the CPU much
  int chores = 0;     // it read, wrote or computed a little
  int redraws = 0;    // it only redrew a progress bar
  int chats = 0;  // of those two: it is an event loop, and they count only as it may have printed
  int thoughts = 0;  // it computed for longer than waking takes, but less than a chore
  std::map<Wait, int> waits;

  [[nodiscard]] bool is_mostly_in(std::initializer_list<Wait> some) const;
  [[nodiscard]] bool waits_for_gpu() const { return gpu_waits > 2 * runs; }
  [[nodiscard]] bool spins() const { return 2 * busy > samples; }
};

struct ProcessHabits {
  pid_t parent = 0;
  std::size_t command = 0;
  ThreadHabits main;
  std::map<pid_t, ThreadHabits> others;
};

struct QuietTime {
  std::map<pid_t, ProcessHabits> processes;
  bool has_counted = false;  // a number in the output has kept rising

  // Within the job, nearest first.
  [[nodiscard]] std::vector<pid_t> ancestors_of(pid_t pid) const;
  // Whether a main thread has done chores that are work, whatever the stacks would show. Those of
  // a process beside a stuck one may be a tracker's.
  [[nodiscard]] bool shows_work() const;
};

}  // namespace cutriage::supervisor::hang
