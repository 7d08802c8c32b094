// Lists the threads of a Python interpreter.
#pragma once

#include <cstdint>
#include <optional>

#include "lib/stacks/memory.h"
#include "lib/stacks/python/interpreter.h"

namespace cutriage::stacks::python {

struct Thread {
  std::uint64_t pthread;
  std::uint64_t frame;  // the innermost
  bool holds_gil;
};

// The threads that are running Python code, or native code below it, in any subinterpreter.
class Threads {
 public:
  // `interpreter` must be readable.
  Threads(const Memory& memory, const Interpreter& interpreter);

  // With `pthread`, only that thread.
  std::optional<Thread> next(std::uint64_t pthread = 0);

  // Whether the list led nowhere, as it can when a thread ends during the walk.
  [[nodiscard]] bool broke_off() const { return broke_off_; }

 private:
  std::uint64_t follow(std::uint64_t address);
  [[nodiscard]] std::uint64_t frame_of(std::uint64_t state) const;
  [[nodiscard]] bool holds_gil(std::uint64_t state) const;

  const Memory* memory_;
  const Layout* layout_;
  std::uint64_t runtime_;
  std::uint64_t subinterpreter_ = 0;
  std::uint64_t state_ = 0;  // the next to look at
  unsigned steps_ = 0;
  bool broke_off_ = false;
};

// The Linux thread id of a glibc thread, or 0.
int linux_tid(const Memory& memory, const Interpreter& interpreter, const Thread& thread);

}  // namespace cutriage::stacks::python
