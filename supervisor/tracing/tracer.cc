#include "supervisor/tracing/tracer.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <csignal>
#include <optional>

#include "lib/os/child_process.h"
#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/os/sockets.h"
#include "lib/os/tasks.h"
#include "lib/os/units.h"
#include "supervisor/tracing/remote_memory.h"
#include "supervisor/tracing/resident.h"
#include "supervisor/tracing/snapshot_buffer.h"
#include "supervisor/tracing/snapshot_store.h"
#include "supervisor/tracing/traced_process.h"

namespace cutriage::supervisor::tracing {
namespace {

using namespace std::chrono_literals;
using State = TracedProcess::State;

constexpr const char* tracer_name = "cutriage-tracer";
constexpr unsigned longest_work_seconds = 10;
constexpr unsigned longest_storing_seconds = 60;
constexpr std::size_t largest_buffer = 16 * os::mib;
constexpr auto longest_attach = 4s;
constexpr auto longest_hold = 700ms;  // well within the two seconds that an OOM victim has

int order_signal() { return SIGRTMAX - 1; }

std::size_t buffer_size(std::size_t threads) {
  return (768 * os::kib) + (std::bit_ceil(threads) * 32 * os::kib);
}

// A tracer that is stuck holds the job. SIGALRM ends it, which lets the job go.
class Watchdog {
 public:
  Watchdog() { alarm(longest_work_seconds); }
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog() { alarm(0); }
};

os::Descriptor take_signals() {
  sigset_t signals;
  sigfillset(&signals);
  sigdelset(&signals, SIGALRM);
  signal(SIGALRM, SIG_IGN);  // discards one that is pending
  signal(SIGALRM, SIG_DFL);
  sigprocmask(SIG_SETMASK, &signals, nullptr);
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigaddset(&signals, order_signal());
  os::Descriptor descriptor(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!descriptor) os::throw_errno("watch for signals");
  return descriptor;
}

class Tracer {
 public:
  Tracer(std::filesystem::path job_folder, pid_t pid, int orders)
      : job_folder_(std::move(job_folder)), pid_(pid), orders_(orders), process_(pid) {}

  void run() {
    keep_code_resident();
    while (attach()) {
      while (serve()) await_news(-1ms);
      if (process_.state() != State::untraced) return;
    }
  }

 private:
  // The loader may still be at work, Yama may not yet have been told of us, and another tracer of
  // ours may be on its way out.
  bool attach() {
    await_news(0ms);
    for (std::chrono::milliseconds pause = 1ms; !must_leave_; pause *= 2) {
      const bool is_last_try = pause > longest_attach / 2;
      if (const std::optional<bool> attached = try_to_attach(is_last_try)) return *attached;
      os::is_readable_within(orders_, pause);
      await_news(0ms);
    }
    return false;
  }

  std::optional<bool> try_to_attach(bool is_last_try) {
    const Watchdog watchdog;
    const pid_t tid = os::live_thread_of(pid_);
    if (tid == 0) return false;
    const RemoteMemory memory(tid);
    ProgramImage& image = image_.emplace(pid_, tid);
    if (!is_last_try && !image.is_loaded(memory)) return std::nullopt;
    // LeakSanitizer traces its own process as that exits, and fails it if it cannot.
    if (image.exports(memory, "__lsan_do_leak_check")) return false;
    image.interpreter(memory);
    store_.emplace(job_folder_, pid_);
    buffer_.confine_to(buffer_size(os::threads_of(pid_).size()));

    const int refusal = process_.attach();
    if (refusal == 0) {
      if (!image.is_current()) {  // it has called exec just before
        image_.emplace(pid_, tid);
        store_.emplace(job_folder_, pid_);
      }
      keep_stack_resident();
      keep_resident(std::as_writable_bytes(std::span(this, 1)));
      keep_resident(std::as_writable_bytes(std::span(&errno, 1)));
      process_.keep_resident();
      return true;
    }
    if (!is_last_try) return std::nullopt;
    if (refusal != ESRCH && store_)
      store_->store({.problem = refusal_text(refusal)}, false, os::wall_clock_ns());
    return false;
  }

  // False when there is nothing more to wait for.
  bool serve() {
    const Watchdog watchdog;
    process_.answer_stops();
    // A group kill that ended the memory monitor may not have reached the job's threads yet.
    if (process_.state() == State::running && must_leave_) {
      if (!os::status_of(pid_, pid_).is_being_killed) return false;
      take_snapshot();
      return false;
    }
    if (process_.state() == State::killed) take_snapshot();
    if (process_.state() != State::running) return false;
    buffer_.confine_to(buffer_size(process_.thread_count()));
    return true;
  }

  void take_snapshot() {
    const std::span<const pid_t> held = process_.hold(longest_hold);
    const std::size_t late = process_.thread_count() - held.size();
    if (!held.empty() && image_) buffer_.fill(*image_, held.front(), held);
    process_.resume();
    if (held.empty() || !image_ || !store_) return;
    // The victim's parent learns of its end as we exit.
    const std::uint64_t time = os::wall_clock_ns();
    Snapshot snapshot = buffer_.unpack(pid_);
    if (late != 0) snapshot.problem = late_threads_text(late);
    os::fork_child({orders_}, [&] {
      alarm(longest_storing_seconds);
      store_->store(snapshot, process_.state() == State::killed, time);
    });
  }

  void await_news(std::chrono::milliseconds limit) {
    std::array<pollfd, 2> watched{{{signals_.get(), POLLIN}, {orders_, POLLIN}}};
    poll(watched.data(), watched.size(), static_cast<int>(limit.count()));
    signalfd_siginfo signal{};
    while (read(signals_.get(), &signal, sizeof(signal)) == sizeof(signal)) {
      if (signal.ssi_code != SI_QUEUE) continue;
      if (!std::exchange(must_leave_, true)) send(orders_, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
    }
    if (watched[1].revents != 0) must_leave_ = true;
  }

  std::filesystem::path job_folder_;
  pid_t pid_;
  int orders_;
  os::Descriptor signals_ = take_signals();
  TracedProcess process_;
  SnapshotBuffer buffer_{largest_buffer};
  std::optional<ProgramImage> image_;
  std::optional<SnapshotStore> store_;
  bool must_leave_ = false;
};

}  // namespace

void run_tracer(const std::filesystem::path& job_folder, pid_t pid, int orders) {
  prctl(PR_SET_NAME, tracer_name);
  setsid();  // what stops or kills the job's group must not reach us
  Tracer(job_folder, pid, orders).run();
}

bool dismiss_tracer_of(pid_t pid, pid_t tid) {
  const pid_t tracer = os::status_of(pid, tid).tracer;
  return tracer != 0 && os::status_of(tracer, tracer).name == tracer_name &&
         sigqueue(tracer, order_signal(), {}) == 0;
}

}  // namespace cutriage::supervisor::tracing
