// Looks at the GPUs when the job starts, when one of its processes runs out of GPU memory, and
// after a failure. A child makes the NVML calls, and is never waited for.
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
  // Takes the first look, unless another supervisor of the node does. With no `job_folder` nothing
  // is stored. Where a process or a socket cannot be had, there are no looks.
  GpuWatch(std::filesystem::path job_folder, const std::string& socket_name,
           bool looks_first = true);
  GpuWatch(const GpuWatch&) = delete;
  GpuWatch& operator=(const GpuWatch&) = delete;
  ~GpuWatch();

  // -1 once there will be no more looks. Call receive() when it is readable.
  [[nodiscard]] int descriptor() const { return channel_.get(); }
  void receive();
  void child_ended(pid_t child);

  void ask_for_look();
  // Until the look that was last asked for is there, or `patience` after it was asked for. A look
  // that has already taken much longer is not waited for at all.
  const recording::GpuSamples& wait_for_look(os::Clock::duration patience);

 private:
  std::filesystem::path job_folder_;
  os::Descriptor channel_;
  pid_t child_ = 0;
  std::uint64_t asked_ns_ = 0;
  recording::GpuSamples looks_;
};

}  // namespace cutriage::supervisor
