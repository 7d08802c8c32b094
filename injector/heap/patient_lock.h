#pragma once

#include <sched.h>

#include <atomic>

#include "injector/system_calls.h"

namespace cutriage::injector::heap {

// A lock that is never waited for for ever: a garbage collector or a signal handler of the job's
// may have stopped its holder. It counts tries and not time, in case the whole process is stopped.
class PatientLock {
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
