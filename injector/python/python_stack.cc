#include "injector/python/python_stack.h"

#include <link.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>

#include "injector/python/own_memory.h"
#include "lib/recording/writer/stack_writer.h"
#include "lib/stacks/python/frames.h"

namespace cutriage::injector::python {
namespace {

using recording::layout::ProcessFile;
using recording::layout::PythonStack;
using recording::layout::Stack;
using stacks::Memory;
using stacks::python::Interpreter;
using stacks::python::Thread;
using stacks::python::Threads;

constexpr unsigned frames_of_other_thread = 16;

// A published entry is never changed, so threads need no lock. Entry 0 means no Python. Another
// entry is used each time that libpython is loaded at a new address.
constinit std::array<Interpreter, 32> interpreters{};
constinit std::atomic<std::size_t> interpreters_used = 1;
constinit std::atomic<const Interpreter*> current = interpreters.data();
constinit std::atomic<std::uint64_t> modules_at_last_search = 0;

Interpreter search() {
  Interpreter found;
  walk_own_memory([&](const Memory& memory) {
    found =
        stacks::python::find_interpreter(memory, reinterpret_cast<std::uint64_t>(_r_debug.r_map));
  });
  return found;
}

[[gnu::noinline]] void search_and_publish() {
  const Interpreter found = search();
  if (found == *current) return;
  const std::size_t index = found.version == 0 ? 0 : interpreters_used++;
  const bool has_room = index != 0 && index < interpreters.size();
  if (has_room) interpreters[index] = found;
  current = &interpreters[has_room ? index : 0];
}

const Interpreter& interpreter_for(const Stack& stack, const ProcessFile& file) {
  // A forked child counts its generations anew.
  const std::uint64_t modules =
      (static_cast<std::uint64_t>(file.header.pid) << 32U) | stack.module_generation;
  if (modules_at_last_search != modules) {
    search_and_publish();
    modules_at_last_search = modules;
  }
  return *current;
}

void add_frames(PythonStack& stack, const Memory& memory, const Interpreter& interpreter,
                const Thread& thread, unsigned most = -1U) {
  stacks::python::Frames frames(memory, interpreter, thread);
  for (auto frame = frames.next(); frame && most-- > 0; frame = frames.next()) {
    recording::add_python_frame(stack, frame->function, frame->file, frame->line,
                                frame->evaluation);
  }
}

void add_thread(PythonStack& stack, const Memory& memory, const Interpreter& interpreter,
                pthread_t thread) {
  for (int attempt = 0; attempt < 3; ++attempt) {
    Threads threads(memory, interpreter);
    const std::optional<Thread> own = threads.next(thread);
    if (own) add_frames(stack, memory, interpreter, *own);
    if (own || !threads.broke_off()) return;
  }
}

void add_all_threads(PythonStack& stack, const Memory& memory, const Interpreter& interpreter,
                     pid_t crashed) {
  Threads threads(memory, interpreter);
  std::optional<Thread> thread = threads.next();
  while (thread && stacks::python::linux_tid(memory, interpreter, *thread) != crashed)
    thread = threads.next();
  if (thread) add_frames(stack, memory, interpreter, *thread);

  // The main thread comes last in Python's list, and must not be the one that finds no room.
  for (const bool wants_main : {true, false}) {
    threads = Threads(memory, interpreter);
    while ((thread = threads.next())) {
      const pid_t tid = stacks::python::linux_tid(memory, interpreter, *thread);
      if (tid > 0 && tid != crashed && (tid == getpid()) == wants_main &&
          recording::begin_other_python_thread(stack, tid)) {
        add_frames(stack, memory, interpreter, *thread, frames_of_other_thread);
      }
    }
  }
}

}  // namespace

void add_own_frames(Stack& stack, const ProcessFile& file, pthread_t thread) {
  const Interpreter& interpreter = interpreter_for(stack, file);
  if (interpreter.is_readable) {
    walk_own_memory(
        [&](const Memory& memory) { add_thread(stack.python, memory, interpreter, thread); });
  } else {
    stack.python.unread_version = interpreter.version;
  }
}

const Interpreter& known_interpreter() { return *current; }

std::uint64_t find_own_code(std::string_view function) {
  const Interpreter& interpreter = *current;
  std::uint64_t code = 0;
  if (!interpreter.is_readable) return code;
  walk_own_memory([&](const Memory& memory) {
    const std::optional<Thread> own = Threads(memory, interpreter).next(pthread_self());
    if (!own) return;
    stacks::python::Frames frames(memory, interpreter, *own);
    for (auto frame = frames.next(); frame && code == 0; frame = frames.next()) {
      if (frame->function == function) code = frame->code;
    }
  });
  return code;
}

void cut_at_evaluator(Stack& stack) {
  if (stack.python.depth == 0) return;
  const Interpreter& interpreter = *current;
  for (std::uint32_t i = 0; i < stack.depth; ++i) {
    const std::uint64_t address = stack.addresses[i];
    if (address > interpreter.evaluator_start && address <= interpreter.evaluator_end) {
      stack.depth = i + 1;
    }
  }
}

void add_frames_at_crash(PythonStack& stack, pid_t crashed) {
  const Interpreter interpreter = search();
  if (!interpreter.is_readable) {
    stack.unread_version = interpreter.version;
    return;
  }
  walk_own_memory(
      [&](const Memory& memory) { add_all_threads(stack, memory, interpreter, crashed); });
}

}  // namespace cutriage::injector::python
