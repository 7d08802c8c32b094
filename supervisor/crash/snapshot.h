// Copies of the registers and stacks of a process, and the way to get them from one that is dying.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "lib/recording/reader/process_reader.h"
#include "lib/stacks/architecture.h"
#include "lib/symbols/snapshot_unwinder.h"

namespace cutriage::supervisor {

struct ThreadSnapshot {
  pid_t tid = 0;  // as the process itself sees it
  std::string name;
  stacks::Registers registers;  // all 0 if they could not be read
  bool is_blocked = false;      // only its program counter and its stack pointer are known
  bool is_running = false;      // it holds the GIL, or is not in a system call
  std::uint64_t page_faults = 0;
};

// A mapped file that holds code.
struct MappedFile {
  std::string path;  // as in /proc/PID/maps
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t inode = 0;
};

// Raw memory: it is never written to a file.
struct Snapshot {
  std::vector<ThreadSnapshot> threads;
  symbols::CopiedMemory memory;
  std::string problem;  // why threads are missing, if any are
  std::vector<MappedFile> files;
  std::vector<recording::PythonThread> python;
  pid_t gil_holder = 0;
  std::size_t unread_threads = 0;   // running threads that could not be sampled
  std::uint32_t unread_python = 0;  // the version of an interpreter that cannot be read
};

// For Snapshot::problem.
std::string refusal_text(int error);
std::string late_threads_text(std::size_t count);

// A stop makes some calls return early, with EINTR or with part of their bytes. So this is for a
// process that is dying, and live/read_process.h for any other.
//
// Use this class in a process of its own: a thread in an uninterruptible wait never stops, and is
// released only by its tracer's exit. If cutriage's tracer is attached, it is told to detach.
class StoppedProcess {
 public:
  // If `only` lists threads, the others keep running.
  explicit StoppedProcess(pid_t pid, std::vector<pid_t> only = {});
  StoppedProcess(const StoppedProcess&) = delete;
  StoppedProcess& operator=(const StoppedProcess&) = delete;
  ~StoppedProcess();

  // Also copies the stacks at `more_stack_pointers`, since signal handlers use another stack.
  [[nodiscard]] Snapshot copy(const std::vector<std::uint64_t>& more_stack_pointers) const;

 private:
  void dismiss_our_tracer() const;
  bool interrupt_new_threads();
  void await_stops();

  pid_t pid_;
  std::vector<pid_t> only_;
  std::set<pid_t> seen_;
  std::vector<pid_t> interrupted_;
  std::map<pid_t, int> stopped_;  // with the signal that each was about to get
  int refusal_ = 0;
};

// Also reads `process_file` into `process`.
Snapshot snapshot_of_crash(const StoppedProcess& stopped, const std::filesystem::path& process_file,
                           recording::Process& process);

}  // namespace cutriage::supervisor
