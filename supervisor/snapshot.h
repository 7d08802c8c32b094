// Copies the registers and stacks of a live process, holding it under ptrace only for that long.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "stacks/architecture.h"
#include "symbols/snapshot_unwinder.h"

namespace cutriage::supervisor {

struct ThreadSnapshot {
  pid_t tid = 0;  // as the process itself sees it
  std::string name;
  stacks::Registers registers;
};

// Raw memory: it is never written to a file.
struct Snapshot {
  std::vector<ThreadSnapshot> threads;
  symbols::CopiedMemory memory;
  std::string problem;  // why threads are missing, if any are
};

// Use it in a process of its own: a thread in an uninterruptible wait never stops, and is released
// only by its tracer's exit.
class StoppedProcess {
 public:
  explicit StoppedProcess(pid_t pid);
  StoppedProcess(const StoppedProcess&) = delete;
  StoppedProcess& operator=(const StoppedProcess&) = delete;
  ~StoppedProcess();

  // Also copies the stacks at `more_stack_pointers`: a thread in a signal handler is not on its
  // own.
  [[nodiscard]] Snapshot copy(const std::vector<std::uint64_t>& more_stack_pointers) const;

 private:
  bool interrupt_new_threads();
  void await_stops();

  pid_t pid_;
  std::vector<pid_t> seen_;
  std::vector<pid_t> interrupted_;
  std::map<pid_t, int> stopped_;  // with the signal that each was about to get
  int refusal_ = 0;
};

}  // namespace cutriage::supervisor
