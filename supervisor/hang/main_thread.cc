#include "supervisor/hang/main_thread.h"

#include <algorithm>

#include "lib/text/strings.h"
#include "supervisor/hang/known_waits.h"

namespace cutriage::supervisor::hang {
namespace {

using recording::Frame;

bool is_python_in(const Frame& frame, std::initializer_list<std::string_view> paths) {
  return frame.python && std::ranges::any_of(paths, [&](std::string_view path) {
           return contains(frame.file, path);
         });
}

// Of the native frames below the innermost Python frame.
bool calls(const SeenThread& thread, std::string_view function) {
  if (thread.stacks.empty()) return false;
  const std::vector<Frame>& stack = *thread.stacks.back();
  return std::any_of(stack.begin(), std::ranges::find(stack, true, &Frame::python),
                     [&](const Frame& frame) { return contains(frame.function, function); });
}

bool is_joining(const SeenThread& thread) {
  return thread.waits_in({"/threading.py"}) &&
         std::ranges::any_of(*thread.stacks.back(), [](const Frame& frame) {
           return frame.function == "join" && is_python_in(frame, {"/threading.py"});
         });
}

}  // namespace

const Frame* SeenThread::innermost_python() const {
  if (stacks.empty()) return nullptr;
  const auto frame = std::ranges::find(*stacks.back(), true, &Frame::python);
  return frame != stacks.back()->end() ? &*frame : nullptr;
}

bool SeenThread::stays_in(std::initializer_list<std::string_view> paths) const {
  return !stacks.empty() && std::ranges::all_of(stacks, [&](const std::vector<Frame>* stack) {
    return std::ranges::any_of(*stack,
                               [&](const Frame& each) { return is_python_in(each, paths); });
  });
}

bool SeenThread::waits_in(std::initializer_list<std::string_view> paths) const {
  const Frame* frame = innermost_python();
  return frame != nullptr && is_python_in(*frame, paths);
}

bool SeenThread::is_blocked_by_python() const {
  if (innermost_python() == nullptr) return false;
  const std::vector<Frame>& stack = *stacks.back();
  return !stack.front().python &&
         std::all_of(stack.begin(), std::ranges::find(stack, true, &Frame::python),
                     [](const Frame& frame) {
                       const std::string module = base_name(frame.module);
                       return is_in_system_library(frame) || module.starts_with("python") ||
                              module.starts_with("libpython");
                     });
}

MainWait main_wait_of(const SeenThread& main) {
  const ThreadHabits& habits = *main.habits;
  const bool is_still = habits.runs == 0 && habits.samples != 0;
  const bool is_on_lock = habits.is_mostly_in({Wait::lock, Wait::timed_lock});
  const bool spins =
      habits.spins() && !main.stacks.empty() &&
      std::ranges::all_of(main.stacks, [](const auto* stack) { return is_known_wait(*stack); });
  // In a backward pass, another thread does the waiting.
  const bool is_in_torch =
      main.waits_in({"/torch/distributed/distributed_c10d.py", "/torch/autograd/"}) ||
      calls(main, "c10d::");
  if (habits.waits_for_gpu() || spins || (is_still && is_in_torch)) return MainWait::gpu_or_ranks;
  if (main.stays_in({"/torch/utils/data/"})) return MainWait::loader;
  if (main.stays_in({"/multiprocessing/pool.py", "/concurrent/futures/"})) return MainWait::pool;
  if (is_joining(main)) return MainWait::join;
  // SimpleQueue has no Python frame.
  if (main.waits_in({"/threading.py", "/queue.py", "/multiprocessing/"}) || calls(main, "Queue") ||
      calls(main, "semlock"))
    return is_on_lock ? MainWait::handoff : MainWait::other;
  if (!is_still) return MainWait::other;
  if (is_on_lock && (main.is_blocked_by_python() || calls(main, "pthread_mutex_lock")))
    return habits.is_mostly_in({Wait::lock}) ? MainWait::mutex : MainWait::sleep;
  if (habits.is_mostly_in({Wait::sleep}) && main.is_blocked_by_python()) return MainWait::sleep;
  return is_on_lock ? MainWait::handoff : MainWait::other;
}

}  // namespace cutriage::supervisor::hang
