#include "supervisor/memory/memory_watch.h"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "lib/os/child_process.h"
#include "lib/os/sockets.h"
#include "supervisor/memory/monitor.h"

namespace cutriage::supervisor {

using namespace std::chrono_literals;

MemoryWatch::MemoryWatch(const std::filesystem::path& job_folder, Tracing tracing, int watchers)
    : tracing_(tracing), baseline_(std::make_unique<memory::Baseline>(job_folder)) {
  baseline_->watchers = std::clamp(watchers, 1, 64);
}

MemoryWatch::~MemoryWatch() = default;

void MemoryWatch::start(pid_t job, const JobProcesses& processes) {
  const std::unique_ptr<memory::Baseline> baseline = std::move(baseline_);
  try {
    auto ends = os::socket_pair();
    const int theirs = ends.second.get();
    monitor_ = os::fork_child(
        {STDERR_FILENO, theirs, baseline->file.descriptor(), baseline->kills.descriptor()},
        [&] { memory::Monitor(std::move(*baseline), job, processes, tracing_).run(theirs); });
    orders_ = std::move(ends.first);
  } catch (const std::system_error&) {
    return;  // out of processes or descriptors; the job is running, and goes on unwatched
  }
}

void MemoryWatch::finish(bool job_failed) {
  if (monitor_ == 0) return;
  send(orders_.get(), "", 1, MSG_NOSIGNAL);
  os::wait_or_kill(std::exchange(monitor_, 0), job_failed ? 90s : 2s);
}

}  // namespace cutriage::supervisor
