#include "analyzer/verdict/hangs/waits.h"

#include <algorithm>
#include <array>
#include <span>

#include "analyzer/model/frame_names.h"
#include "analyzer/rulebook/frame_kinds.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t longest_outline = 48;

// The pattern is tried on "file:function" for Python, and else on the function. What its group
// captures is appended to `text`.
struct Sign {
  Wait::Kind kind;
  const char* text;
  RE2 pattern;
};

// Sought anywhere in the stack. The first sign that fits decides, at its outermost frame.
std::span<const Sign> calls_that_wait() {
  static const std::array<Sign, 7> signs{{
      {Wait::ranks,
       "waiting in ",
       {R"(/(?:torch/distributed/(?:distributed_c10d|_functional_collectives)|horovod/\w+/mpi_ops)\.py:(\w+)$)"}},
      {Wait::ranks, "waiting in ", {R"(^P?(MPI_[A-Z]\w+|nccl[A-Z]\w+)$)"}},
      {Wait::ranks, "waiting in DDP's all_reduce", {R"(^c10d::Reducer::finalize_backward())"}},
      {Wait::ranks,
       "waiting for other ranks",
       {R"(^(?:c10d::.*(?:Work\w*::(?:wait|synchronize)|Reducer::|Store::(?:wait|get|doWait))|gloo::)())"}},
      {Wait::gpu, "waiting in ", {R"(^(cu(?:da)?[A-Z][A-Za-z0-9]+)(?:_v\d|_pt..)*$)"}},
      {Wait::gpu,
       "waiting for the GPU",
       {R"(/torch/cuda/(?:__init__|streams)\.py:(?:synchronize|query)()$)"}},
      {Wait::loader,
       "waiting for its data loader",
       {R"(/utils/data/dataloader\.py:_(?:try_)?get_data()$)"}},
  }};
  return signs;
}

// Sought among the innermost frames, which are libc's.
std::span<const Sign> system_calls() {
  static const std::array<Sign, 5> signs{{
      {Wait::sleep, "asleep", {R"((?:nanosleep|^u?sleep|pause|sigsuspend)()(?:_time64)?$)"}},
      {Wait::child, "waiting for a child process", {R"(wait(?:4|3|pid|id)()$)"}},
      {Wait::lock,
       "waiting for a lock or another thread",
       {R"((?:futex|sem_(?:timed|clock)?wait|pthread_(?:cond|mutex|rwlock|barrier|join|clockjoin)|lll_lock|flock|lockf)())"}},
      {Wait::output,
       "blocked in ",
       {R"((?:^|_)(p?writev?|send(?:to|msg)?|fsync|fdatasync)(?:64)?$)"}},
      {Wait::input,
       "waiting in ",
       {R"((?:^|_)(p?readv?|recv(?:from|msg)?|epoll_p?wait|p?poll|p?select|accept4?|connect|open(?:at)?)(?:64)?$)"}},
  }};
  return signs;
}

std::string subject_of(const Frame& frame) {
  return frame.python ? frame.file + ":" + frame.function : short_function(frame.function);
}

// In CPython only the GIL is a condition variable with a timeout, so this needs no symbol of its
// own.
bool waits_for_gil(const Stack& stack) {
  const auto caller =
      std::ranges::find_if_not(stack, [](const Frame& frame) { return frame.kind == "libc"; });
  return caller != stack.begin() && caller != stack.end() && caller->kind == "interpreter" &&
         contains(std::prev(caller)->function, "pthread_cond_timedwait") &&
         !contains(caller->function, "PyThread_acquire_lock") &&
         !contains(caller->function, "PySemaphore");
}

// Returns how many inner frames belong to the wait.
std::size_t find_wait(const Stack& stack, Wait& wait) {
  if (waits_for_gil(stack)) {
    wait = {Wait::gil, "waiting for the GIL"};
    return 0;
  }
  std::vector<std::string> subjects;
  subjects.reserve(stack.size());
  for (const Frame& frame : stack) subjects.push_back(subject_of(frame));
  // A library that has called back into the user's code, such as a backward hook, is not waiting.
  const auto reach =
      static_cast<std::size_t>(std::ranges::find_if(stack, is_users_python) - stack.begin());
  const auto fits = [&](const Sign& sign, std::size_t frame) {
    std::string name;
    if (!RE2::PartialMatch(subjects[frame], sign.pattern, &name)) return false;
    wait.kind = sign.kind;
    wait.text = sign.text + name;
    return true;
  };
  for (const Sign& sign : calls_that_wait()) {
    for (std::size_t i = reach; i-- > 0;) {
      if (fits(sign, i)) return i;
    }
  }
  for (std::size_t i = 0; i < stack.size() && (stack[i].kind == "libc" || stack[i].kind == "abort");
       ++i) {
    if (std::ranges::any_of(system_calls(), [&](const Sign& sign) { return fits(sign, i); })) break;
  }
  return 0;
}

}  // namespace

Wait wait_of(const Stack& stack) {
  Wait wait;
  const std::size_t entry = find_wait(stack, wait);
  const bool has_python = std::ranges::any_of(stack, &Frame::python);
  const Frame* called = nullptr;  // by the innermost of the user's frames so far
  for (std::size_t i = stack.size(); i-- > entry;) {
    const Frame& frame = stack[i];
    if (frame.function.empty() || is_machinery(frame)) continue;
    // Under Python, libraries outside site-packages pass for the user's native code.
    const bool is_users =
        frame.kind.empty() && (frame.python || !has_python) && (i != entry || entry == 0);
    if (is_users) wait.outline.push_back(frame);
    const bool is_decorator =
        frame.python && (frame.function == "wrapper" || frame.function.starts_with("decorate_"));
    if (is_users) {
      called = nullptr;
    } else if (called == nullptr && !is_decorator) {
      called = &frame;
    }
  }
  wait.has_users_code = has_python ? std::ranges::any_of(stack, is_users_python)
                                   : std::ranges::any_of(wait.outline, [](const Frame& frame) {
                                       return !frame.file.empty();
                                     });
  if (called != nullptr) wait.outline.push_back(*called);
  if (wait.outline.size() > longest_outline) {
    wait.outline.erase(wait.outline.begin() + (longest_outline / 2),
                       wait.outline.end() - (longest_outline / 2));
  }
  return wait;
}

const char* name_of(Wait::Kind kind) {
  constexpr std::array names{"",      "ranks", "gpu",    "loader", "lock",    "child",
                             "sleep", "input", "output", "kernel", "stopped", "gil"};
  return names.at(kind);
}

}  // namespace cutriage::analyzer
