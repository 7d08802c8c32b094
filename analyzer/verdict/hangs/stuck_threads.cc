#include "analyzer/verdict/hangs/stuck_threads.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/model/frame_names.h"
#include "analyzer/rulebook/frame_kinds.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

void name_blocker(const char* kind, const LiveThread& thread, const LiveStacks& live_stacks,
                  Event& event) {
  event.fields["blocker"] = std::string(kind);
  event.fields["blocker_id"] = static_cast<double>(thread.tid);
  const Stack& stack = live_stacks.stacks[thread.stack];
  auto site = std::ranges::find_if(stack, is_users_python);
  if (site == stack.end()) site = std::ranges::find_if(stack, &Frame::python);
  if (site != stack.end())
    event.fields["blocker_site"] = fmt::format("{} ({})", frame_label(*site), frame_place(*site));
}

// The locks of multiprocessing are shared, so another process can release them.
bool is_at_private_lock(const Position& position, const LiveStacks& live_stacks) {
  const Stack& stack = live_stacks.stacks[position.thread->stack];
  const auto python = std::ranges::find_if(stack, &Frame::python);
  const auto is_shared = [](const Frame& frame) {
    return contains(frame.function, "semlock") || contains(frame.function, "SemLock") ||
           frame.function.ends_with("flock") || frame.function.ends_with("lockf");
  };
  return position.kind == Wait::lock && !position.thread->is_moving &&
         std::none_of(stack.begin(), python, is_shared) &&
         (python == stack.end() || !contains(python->file, "/multiprocessing/"));
}

// Only the thread that called fork lives on in the child. A queue of multiprocessing starts a
// feeder.
bool is_forked_and_alone(const Position& child, const LiveProcess& parent,
                         const LiveStacks& live_stacks) {
  const LiveProcess& process = *child.process;
  const auto is_feeder_or_own = [&](const LiveThread& thread) {
    return &thread == child.thread ||
           std::ranges::any_of(live_stacks.stacks[thread.stack], [](const Frame& frame) {
             return frame.function == "_feed" && frame.file.ends_with("/multiprocessing/queues.py");
           });
  };
  return process.parent_pid == parent.origin.pid && process.origin.host == parent.origin.host &&
         process.command == parent.command &&
         std::ranges::all_of(process.threads, is_feeder_or_own);
}

}  // namespace

void add_blocker(const Position& position, const Positions& positions,
                 const LiveStacks& live_stacks, Event& event) {
  const LiveProcess& process = *position.process;
  const auto holder = std::ranges::find_if(process.threads, &LiveThread::keeps_gil);
  const auto wants_gil = [&](const LiveThread& thread) {
    return positions.of_thread(process, thread).kind == Wait::gil;
  };
  if (holder != process.threads.end() && !holder->is_moving &&
      std::ranges::any_of(process.threads, wants_gil)) {
    name_blocker("gil", *holder, live_stacks, event);
    return;
  }
  if (position.waits_for_others()) return;
  for (const Position& each : positions.all()) {
    const bool is_own = is_forked_and_alone(position, *each.process, live_stacks);
    if (!is_own && !is_forked_and_alone(each, process, live_stacks)) continue;
    const Position& worker = is_own ? position : each;
    if (!is_at_private_lock(worker, live_stacks)) continue;
    name_blocker("fork", *worker.thread, live_stacks, event);
    return;
  }
}

}  // namespace cutriage::analyzer
