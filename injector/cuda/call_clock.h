// The time of a call. Asking the system would be half of what a hook costs, since that also stalls
// the processor. So in a burst of calls it is asked every 100 us, and the processor's own counter
// tells the time in between, to within a microsecond.
#pragma once

#include <algorithm>
#include <cstdint>

namespace cutriage::injector::cuda {

// One for each architecture. Its rate is steady, and not known.
std::uint64_t read_counter();

// Of one thread, for which it never goes back.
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

  // At the last moment when both were read.
  std::uint64_t counter_ = 0;
  std::uint64_t time_ = 0;
  std::uint64_t doubt_ = 0;  // the ticks that reading them took

  std::uint64_t rate_ = 0;   // nanoseconds a tick
  std::uint64_t reach_ = 0;  // the ticks for which that is trusted
  std::uint64_t latest_ = 0;
};

}  // namespace cutriage::injector::cuda
