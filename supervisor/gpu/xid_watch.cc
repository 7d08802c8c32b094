#include "supervisor/gpu/xid_watch.h"

#include <algorithm>
#include <utility>

#include "lib/os/tasks.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/reader/cuda_progress.h"
#include "lib/recording/store/run_folder.h"
#include "lib/text/strings.h"
#include "supervisor/gpu/holders.h"

namespace cutriage::supervisor {

bool XidWatch::job_uses_cuda() {
  const auto is_running = [&](pid_t pid) {
    return pid > 0 && os::descends_from(pid, supervisor_) && os::live_thread_of(pid) != 0;
  };
  if (is_running(cuda_user_)) return true;
  // Another process may use other GPUs, so they are listed again.
  cuda_user_ = 0;
  interval_ = {};
  next_listing_ = {};
  for (const auto& file : recording::files_with_suffix(job_folder_, recording::process_suffix)) {
    const auto pid = static_cast<pid_t>(leading_number(file.filename().native()).value_or(0));
    if (recording::read_cuda_progress(file).completed != 0 && is_running(pid)) cuda_user_ = pid;
    if (cuda_user_ != 0) break;
  }
  return cuda_user_ != 0;
}

// A job takes its GPUs one by one, mostly at its start. They are listed at doubling intervals.
void XidWatch::follow_job() {
  if (job_folder_.empty()) return;
  try {
    if (!job_uses_cuda()) pause();
    if (cuda_user_ == 0 || os::Clock::now() < next_listing_) return;
    interval_ = std::max<os::Clock::duration>(2 * interval_, std::chrono::seconds(1));
    next_listing_ = os::Clock::now() + interval_;
    pause();
    std::vector<recording::Gpu> gpus = list_gpus().gpus;
    for (recording::Gpu& gpu : gpus) {
      for (recording::GpuHolder& holder : gpu.holders) identify_holder(holder, supervisor_);
    }
    resume(gpus);
  } catch (const std::runtime_error&) {
    return;  // NVML cannot start, or the folder has gone
  }
}

void XidWatch::pause() {
  collect();
  listener_.reset();
}

void XidWatch::resume(const std::vector<recording::Gpu>& gpus) {
  const auto may_be_jobs = [](const auto& holder) { return holder.in_job || !holder.identified; };
  std::vector<std::string> uuids;
  for (const recording::Gpu& gpu : gpus) {
    // NVML gives no events for a MIG instance.
    if (gpu.uuid.starts_with("GPU-") && std::ranges::any_of(gpu.holders, may_be_jobs))
      uuids.push_back(gpu.uuid);
  }
  if (cuda_user_ == 0 || uuids.empty()) return;
  saw_gpu_in_use_ = true;
  listener_.emplace(uuids);
}

void XidWatch::collect() {
  if (listener_) std::ranges::move(listener_->take(), std::back_inserter(heard_));
}

std::vector<recording::XidEvent> XidWatch::take() {
  collect();
  return std::exchange(heard_, {});
}

}  // namespace cutriage::supervisor
