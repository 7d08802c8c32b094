// Timestamps for CUDA calls. clock_gettime stalls the CPU, and would be half of a hook's cost. So
// in a burst of calls it is read every 100 us, and the CPU's counter gives the time in between, to
// within a microsecond.
#pragma once

#include <algorithm>
#include <cstdint>

namespace cutriage::injector::cuda {

// The CPU's counter. Its rate is steady, but not known.
std::uint64_t read_counter();

// One thread's clock. It never goes back.
class CallClock {
 public:
  std::uint64_t time() {
    const std::uint64_t ticks = read_counter() - counter_;
    latest_ = std::max(latest_, ticks < reach_ ? time_ + (ticks * rate_ >> rate_bits) : ask());
    return latest_;
  }

 private:
  static constexpr unsigned rate_bits = 24;

  std::uint64_t ask();

  // The counter and the system's clock, when they were last read together.
  std::uint64_t counter_ = 0;
  std::uint64_t time_ = 0;
  std::uint64_t doubt_ = 0;  // the ticks that reading them took

  std::uint64_t rate_ = 0;   // nanoseconds a tick
  std::uint64_t reach_ = 0;  // the ticks for which rate_ is trusted
  std::uint64_t latest_ = 0;
};

}  // namespace cutriage::injector::cuda
