// Tells threads that compute from threads that spin in a wait, by looks at their stacks.
#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <string>
#include <utility>

#include "lib/os/clock.h"
#include "supervisor/hang/activity.h"

namespace cutriage::supervisor::hang {

// Busy threads whose native stacks could not be read, by pid and tid, with their Python frames.
using UnseenThreads = std::map<std::pair<pid_t, pid_t>, std::string>;

// A busy thread that neither works nor is unseen is in a known wait.
struct Sighting {
  bool has_worker = false;
  UnseenThreads unseen;
};

// Stops at the first that works. With `may_stop`, one that cannot be sampled is stopped and read.
Sighting look_at(const BusyThreads& threads, bool may_stop);
Sighting without_looking_at(const BusyThreads& threads);

class SpinWatch {
 public:
  using Look = std::function<Sighting(const BusyThreads&)>;

  // While threads work, they get a look only once in `pause`. The time between counts as work.
  SpinWatch(os::Clock::duration pause, Look look) : pause_(pause), look_(std::move(look)) {}

  // Takes every sample. Unseen threads show progress only when they start, stop, move to another
  // Python line or touch new memory.
  bool shows_progress(const Activity& activity, os::Clock::time_point now);

  // In the last sample. They may be working, so the job must not be ended.
  [[nodiscard]] const UnseenThreads& unseen() const { return unseen_; }

 private:
  os::Clock::duration pause_;
  Look look_;
  os::Clock::time_point worked_;  // the last progress or look
  bool is_spinning_ = false;
  UnseenThreads unseen_;
};

}  // namespace cutriage::supervisor::hang
