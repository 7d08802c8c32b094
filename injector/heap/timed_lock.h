// A lock with a timeout, since the job's garbage collector or a signal handler may have stopped the
// holder. It counts tries rather than time, in case the whole process is stopped.
#pragma once

#include <sched.h>

#include <atomic>

#include "injector/system_calls.h"

namespace cutriage::injector::heap {

class TimedLock {
 public:
  // False after about ten seconds.
  [[nodiscard]] bool take() {
    constexpr int yields = 50;
    constexpr int naps = 60'000;
    for (int tries = 0; tries < yields + naps; ++tries) {
      if (!held_.exchange(true, std::memory_order_acquire)) return true;
      if (tries < yields) {
        sched_yield();
      } else {
        sleep_for(millisecond / 10);
      }
    }
    return false;
  }

  void release() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_ = false;
};

}  // namespace cutriage::injector::heap
