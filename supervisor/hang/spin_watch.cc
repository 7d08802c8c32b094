#include "supervisor/hang/spin_watch.h"

#include <algorithm>
#include <vector>

#include "lib/os/tasks.h"
#include "supervisor/hang/known_waits.h"
#include "supervisor/live/take_snapshots.h"

namespace cutriage::supervisor::hang {
namespace {

using recording::Frame;

const recording::LiveThread* thread_in(const recording::JobSnapshots& seen, pid_t pid, pid_t tid) {
  if (seen.processes.empty()) return nullptr;
  const std::vector<recording::LiveThread>& threads = seen.processes.front().threads;
  const auto found =
      std::ranges::find(threads, os::status_of(pid, tid).inner_tid, &recording::LiveThread::tid);
  return found != threads.end() ? &*found : nullptr;
}

// PyTorch, Gloo and mpi4py release the GIL before they wait.
bool runs_python(pid_t pid, pid_t tid) {
  const recording::JobSnapshots seen =
      take_unnamed_snapshots({pid}, {.rounds = 2, .reading = {.threads = {tid}, .patience = {}}});
  const recording::LiveThread* thread = thread_in(seen, pid, tid);
  return thread != nullptr && thread->keeps_gil;
}

}  // namespace

Sighting look_at(const BusyThreads& threads, bool may_stop) {
  Sighting sighting;
  for (const auto& [pid, tids] : threads) {
    ReadPlan reading{.threads = tids, .may_stop = may_stop};
    // Where sampling is refused, each process would use up all of it.
    if (!sighting.unseen.empty()) reading.patience = {};
    const recording::JobSnapshots seen = take_snapshots({pid}, {.reading = std::move(reading)});
    for (const pid_t tid : tids) {
      const recording::LiveThread* thread = thread_in(seen, pid, tid);
      const std::vector<Frame> stack = thread != nullptr && !thread->stacks.empty()
                                           ? seen.stacks[thread->stacks.front()]
                                           : std::vector<Frame>();
      if (std::ranges::all_of(stack, &Frame::python)) {
        if (!stack.empty() && runs_python(pid, tid)) return {.has_worker = true};
        sighting.unseen[{pid, tid}] = recording::stack_key(stack);
      } else if (!is_known_wait(stack)) {
        return {.has_worker = true};
      }
    }
  }
  return sighting;
}

Sighting without_looking_at(const BusyThreads& threads) {
  Sighting sighting;
  for (const auto& [pid, tids] : threads) {
    for (const pid_t tid : tids) sighting.unseen.try_emplace({pid, tid});
  }
  return sighting;
}

bool SpinWatch::shows_progress(const Activity& activity, os::Clock::time_point now) {
  const UnseenThreads before = std::exchange(unseen_, {});
  if (activity.has_progressed || activity.is_debugged || (activity.has_grown && !before.empty())) {
    is_spinning_ = false;
    worked_ = now;
    return true;
  }
  if (activity.busy.empty()) return !before.empty();
  if (!is_spinning_ && now - worked_ < pause_) return true;
  Sighting sighting = look_(activity.busy);
  const bool was_spinning = std::exchange(is_spinning_, !sighting.has_worker);
  worked_ = now;
  unseen_ = std::move(sighting.unseen);
  return !was_spinning || !is_spinning_ || unseen_ != before;
}

}  // namespace cutriage::supervisor::hang
