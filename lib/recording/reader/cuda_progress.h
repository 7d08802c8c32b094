// How far the CUDA calls of a process have got. Cheap enough to read while it runs.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>

namespace cutriage::recording {

struct CudaProgress {
  struct Thread {
    std::uint64_t polls = 0;
    bool is_synchronizing = false;  // or in a copy or a collective
  };

  std::uint64_t completed = 0;    // calls that were not polling; it only grows
  std::map<int, Thread> threads;  // by tid, as the process sees it
};

// All is 0 for a file that is gone, or has another layout.
CudaProgress read_cuda_progress(const std::filesystem::path& process_file);

}  // namespace cutriage::recording
