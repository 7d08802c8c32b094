// Limits costly work in a hook to 1% of the time, and to half a second in one burst.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "injector/system_calls.h"

namespace cutriage::injector {

class TimeBudget {
 public:
  // False if there is no time left, and `work` was not run.
  template <typename Work>
  bool spend(Work work) {
    const std::uint64_t start = now();
    if (paid_off_at_ > start + burst) return false;
    work();
    paid_off_at_ = std::max(paid_off_at_.load(), start) + (share * (now() - start));
    return true;
  }

 private:
  static constexpr std::uint64_t share = 100;
  static constexpr std::uint64_t burst = share * second / 2;

  std::atomic<std::uint64_t> paid_off_at_ = 0;
};

}  // namespace cutriage::injector
