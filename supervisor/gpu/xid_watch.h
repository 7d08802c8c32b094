// Hears the Xids of the GPUs that a job is using. NVML tells them only to those who listen, and a
// GPU with a listener cannot be reset. So it listens only while a process of the job uses CUDA.
// It calls NVML: see nvml.h for where that is safe.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <vector>

#include "lib/os/clock.h"
#include "supervisor/gpu/nvml.h"

namespace cutriage::supervisor {

class XidWatch {
 public:
  XidWatch(std::filesystem::path job_folder, pid_t supervisor)
      : job_folder_(std::move(job_folder)), supervisor_(supervisor) {}

  // Call this about once a second.
  void follow_job();
  // Listing the GPUs opens them all for as long as anything listens. So pause for that, and then
  // resume with the list, whose holders are identified.
  void pause();
  void resume(const std::vector<recording::Gpu>& gpus);
  // Those heard since the last call.
  std::vector<recording::XidEvent> take();
  [[nodiscard]] bool saw_gpu_in_use() const { return saw_gpu_in_use_; }

 private:
  bool job_uses_cuda();
  void collect();

  std::filesystem::path job_folder_;
  pid_t supervisor_;
  pid_t cuda_user_ = 0;
  bool saw_gpu_in_use_ = false;
  os::Clock::duration interval_{};
  os::Clock::time_point next_listing_;
  std::optional<XidListener> listener_;
  std::vector<recording::XidEvent> heard_;
};

}  // namespace cutriage::supervisor
