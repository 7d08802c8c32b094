// The system's clocks. Numbers are nanoseconds.
#pragma once

#include <chrono>
#include <cstdint>
#include <ctime>

#include "lib/os/units.h"

namespace cutriage::os {

using Clock = std::chrono::steady_clock;

inline std::uint64_t read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return (time.tv_sec * second) + time.tv_nsec;
}

// The clock of the injector's times.
inline std::uint64_t now() { return read_clock(CLOCK_MONOTONIC); }
// Since the Unix epoch.
inline std::uint64_t wall_clock_ns() { return read_clock(CLOCK_REALTIME); }
// What this process has used.
inline std::uint64_t processor_time() { return read_clock(CLOCK_PROCESS_CPUTIME_ID); }

}  // namespace cutriage::os
