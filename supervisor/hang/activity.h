// What the processes of a job have done since the last sample, from counters that cost it nothing.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <vector>

#include "lib/os/clock.h"

namespace cutriage::supervisor::hang {

struct Activity {
  bool has_progressed = false;
  // Threads that used the CPU, by process. Only their stacks can tell work from a spinning wait.
  std::map<pid_t, std::vector<pid_t>> busy;
  bool is_debugged = false;
};

struct OutputSizes {
  std::uint64_t relayed = 0;
  std::uint64_t in_files = 0;  // which others may be writing to as well
};

class ActivityMeter {
 public:
  // The first sample counts as progress.
  Activity sample(const std::vector<pid_t>& processes, OutputSizes output);

 private:
  struct Counters {
    std::uint64_t moved = 0;  // bytes, through read and write
    std::uint64_t from_disk = 0;
    std::uint64_t to_disk = 0;
    std::uint64_t cpu_ns = 0;
  };
  struct Thread {
    Counters counters;
    std::uint64_t sleeps = 0;
    std::uint64_t polls = 0;
    int samples_as_event_loop = 0;  // counts down once the thread has left epoll
    bool is_runnable = false;
    bool is_synchronizing = false;
  };
  struct Process {
    Counters counters;  // with those of its threads and children that have ended
    std::uint64_t cuda_calls = 0;
    bool hides_io = false;  // setuid or sandboxed, so any CPU time may be I/O
    std::map<pid_t, Thread> threads;
    std::int64_t unexplained = 0;  // bytes moved, less those of heartbeats
  };

  static Process read(pid_t pid, Activity& activity);
  static bool compare(pid_t pid, const Process& before, Process& now, std::uint64_t elapsed_ns,
                      Activity& activity);

  std::map<pid_t, Process> processes_;
  OutputSizes output_;
  os::Clock::time_point sampled_;
};

}  // namespace cutriage::supervisor::hang
