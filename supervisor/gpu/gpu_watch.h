// Samples the GPUs when the job starts, when one of its processes runs out of GPU memory, and
// after a failure, and notes their Xids. A child makes the NVML calls, and is never waited for.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>

#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/recording/store/gpu_samples.h"

namespace cutriage::supervisor {

class GpuWatch {
 public:
  // Only one supervisor of a node `samples_at_start`. With no `job_folder` nothing is stored. If no
  // process or socket can be created, there are no samples.
  GpuWatch(std::filesystem::path job_folder, const std::string& socket_name,
           bool samples_at_start = true);
  GpuWatch(const GpuWatch&) = delete;
  GpuWatch& operator=(const GpuWatch&) = delete;
  ~GpuWatch();

  // -1 once there will be no more samples. Call receive() when it is readable.
  [[nodiscard]] int descriptor() const { return channel_.get(); }
  void receive();
  void child_ended(pid_t child) {
    if (child == child_) child_ = 0;
  }

  void ask_for_sample();
  // Waits for the last requested sample, until that long after the request. Does not wait at all
  // if an earlier sample is stuck.
  const recording::GpuSamples& wait_for_sample(os::Clock::duration usual,
                                               os::Clock::duration after_gpu_use = {});

 private:
  std::filesystem::path job_folder_;
  os::Descriptor channel_;
  pid_t child_ = 0;
  std::uint64_t asked_ns_ = 0;
  bool has_asked_ = false;
  bool job_used_gpu_ = false;
  recording::GpuSamples samples_;
};

}  // namespace cutriage::supervisor
