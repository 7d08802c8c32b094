#include "injector/cuda/call_clock.h"

#include "injector/system_calls.h"

namespace cutriage::injector::cuda {

[[gnu::noinline]] std::uint64_t CallClock::ask() {
  constexpr std::uint64_t interval = millisecond / 10;
  constexpr std::uint64_t precision = 200;
  const std::uint64_t before = read_counter();
  const std::uint64_t time = now();
  const std::uint64_t after = read_counter();
  const std::uint64_t ticks = after - counter_;
  const std::uint64_t elapsed = time - time_;
  reach_ = 0;
  if (elapsed < interval / 2) return time;
  // The thread may have been preempted between the readings, or moved to a CPU whose counter lags.
  const std::uint64_t doubt = after - before + 1;
  if (elapsed < second && after > counter_ && std::max(doubt, doubt_) < ticks / precision) {
    rate_ = (elapsed << rate_bits) / ticks;
    reach_ = doubt * rate_ >> rate_bits < interval / precision ? ticks * interval / elapsed : 0;
  }
  counter_ = after;
  time_ = time;
  doubt_ = doubt;
  return time;
}

}  // namespace cutriage::injector::cuda
