// NVIDIA's management library, loaded at run time. On a sick GPU any call may block for ever, and
// not even SIGKILL ends that, so use it only in a process that nobody waits for.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "lib/recording/store/gpu_samples.h"

namespace cutriage::supervisor {

// False if the machine has no NVML.
bool load_nvml();

// Fills only `gpus` and `lost`. Each holder has only its pid and bytes. Throws if NVML cannot
// start.
recording::GpuSample list_gpus();

// Keeps NVML open, and with it those GPUs. Hears nothing where NVML has no events, as on WSL.
class XidListener {
 public:
  explicit XidListener(const std::vector<std::string>& uuids);
  XidListener(const XidListener&) = delete;
  XidListener& operator=(const XidListener&) = delete;
  ~XidListener();

  // Those that have come since the last call, each once. Does not wait.
  std::vector<recording::XidEvent> take();

 private:
  bool is_open_ = false;
  void* events_ = nullptr;
  std::map<void*, std::string> uuids_;
};

}  // namespace cutriage::supervisor
