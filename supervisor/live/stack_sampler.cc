#include "supervisor/live/stack_sampler.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <future>
#include <memory>
#include <optional>

#include "lib/os/child_process.h"
#include "lib/os/clock.h"
#include "lib/os/sockets.h"
#include "lib/os/tasks.h"
#include "supervisor/live/read_process.h"
#include "supervisor/memory/process_tree.h"
#include "supervisor/tracing/kill_trap.h"
#include "supervisor/tracing/snapshot_store.h"

namespace cutriage::supervisor {
namespace {

using namespace std::chrono_literals;

constexpr auto sampler_tick = 10ms;
constexpr auto longest_sampler_rest = 1s;
constexpr auto patience = 20ms;
constexpr auto longest_work = 60s;
// While the process grows, a tenth of a core is spent on it at most, apart from orders.
constexpr int sampler_rest_per_work = 10;

class Sampler {
 public:
  Sampler(std::filesystem::path job_folder, pid_t pid)
      : job_folder_(std::move(job_folder)), pid_(pid) {}

  // Samples more often while the process grows, since that is what the OOM killer punishes.
  void sample_if_due() {
    constexpr int resident_pages = 24;
    const std::uint64_t resident = os::stat_field(pid_, pid_, resident_pages);
    const bool has_grown = resident > std::exchange(resident_, resident);
    if (os::Clock::now() - sampled_ >=
        (has_grown ? rest_ : std::max<os::Clock::duration>(rest_, longest_sampler_rest)))
      sample();
  }

  void sample() {
    os::end_me_after(longest_work);
    const std::uint64_t start = os::processor_time();
    if (!image_ || (!image_->is_current() && memory::is_living(pid_))) {
      image_.emplace(pid_, os::live_thread_of(pid_));
      store_ = std::make_shared<tracing::SnapshotStore>(job_folder_, pid_);
      last_.reset();
    }
    const std::uint64_t time = os::wall_clock_ns();
    Snapshot snapshot = read_live_process(pid_, *image_, {.patience = patience});
    // The memory of a victim is taken away while it is read.
    if (memory::is_living(pid_)) {
      last_ = std::make_shared<Snapshot>(std::move(snapshot));
      time_ns_ = time;
    }
    rest_ = sampler_rest_per_work * std::chrono::nanoseconds(os::processor_time() - start);
    sampled_ = os::Clock::now();
    alarm(0);
  }

  // Near the limit, storing can take longer than the process has left, so sampling goes on beside
  // it.
  void start_storing() {
    finish_storing();
    if (!last_) return;
    storing_ = std::async([store = store_, snapshot = last_, time = time_ns_] {
      store->store(*snapshot, false, time);
    });
  }

  void finish_storing() {
    os::end_me_after(longest_work);
    if (storing_.valid()) storing_.get();
    alarm(0);
  }

  void store() const {
    os::end_me_after(longest_work);
    if (last_) store_->store(*last_, false, time_ns_);
    alarm(0);
  }

 private:
  std::filesystem::path job_folder_;
  pid_t pid_;
  std::optional<tracing::ProgramImage> image_;
  std::shared_ptr<const tracing::SnapshotStore> store_;
  std::shared_ptr<const Snapshot> last_;
  std::future<void> storing_;
  std::uint64_t time_ns_ = 0;
  std::uint64_t resident_ = 0;
  os::Clock::time_point sampled_;
  os::Clock::duration rest_{};
};

}  // namespace

void run_stack_sampler(const std::filesystem::path& job_folder, pid_t pid, int orders) {
  prctl(PR_SET_NAME, "cutriage-stacks");
  setsid();  // what stops or kills the job's group must not reach us
  Sampler sampler(job_folder, pid);
  while (memory::is_living(pid)) {
    sampler.sample_if_due();
    if (!os::is_readable_within(orders, sampler_tick)) continue;
    SamplerOrder order{};
    if (recv(orders, &order, 1, 0) != 1) break;
    sampler.sample();
    if (order == SamplerOrder::store) sampler.start_storing();
  }
  sampler.finish_storing();
  if (!memory::is_living(pid)) sampler.store();
}

}  // namespace cutriage::supervisor
