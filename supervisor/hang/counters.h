// What Linux and the injector count of a job's processes. Reading it costs the job nothing.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

namespace cutriage::supervisor::hang {

enum class Wait : std::uint8_t {
  unknown,  // Linux does not tell
  none,     // the thread runs, or could
  sleep,
  lock,        // or a condition, with no timeout
  timed_lock,  // as in Python's Event.wait(5)
  event_loop,
  poll,
  socket,
  child,
  storage,  // in a call that puts data there: one fsync can take minutes, and moves no counter
  other,
};

struct Counters {
  std::uint64_t read = 0;  // bytes, but not those of recv and send
  std::uint64_t written = 0;
  std::uint64_t from_disk = 0;
  std::uint64_t to_disk = 0;
  std::uint64_t cpu_ns = 0;
};

struct ThreadCounters {
  Counters counters;
  pid_t inner_tid = 0;
  Wait wait = Wait::unknown;
  std::uint64_t sleeps = 0;     // stays 0 under gVisor
  std::uint64_t queued_ns = 0;  // spent waiting for a CPU
  std::uint64_t polls = 0;      // of the GPU
  std::uint64_t page_faults = 0;
  bool is_synchronizing = false;
};

struct ProcessCounters {
  Counters counters;  // with those of its threads and children that have ended
  pid_t parent = 0;
  std::size_t command = 0;  // a hash
  std::uint64_t cuda_calls = 0;
  bool hides_io = false;  // setuid or sandboxed, so any CPU time may be I/O
  bool is_debugged = false;
  std::map<pid_t, ThreadCounters> threads;  // the main thread has the process's pid
};

using JobCounters = std::map<pid_t, ProcessCounters>;

// A thread that has not run since `earlier` costs one read of /proc.
JobCounters read_counters(const std::vector<pid_t>& processes, const JobCounters& earlier);

}  // namespace cutriage::supervisor::hang
