// The simulated machine, which the driver and NVML both see.
//
//   CUDASIM_GPUS        how many; 1 unless set
//   CUDASIM_MEMORY_MIB  of each; 1024 unless set
//   CUDASIM_CAPABILITY  their compute capability times ten; 80 unless set
//   CUDASIM_MIXED       if 1, later GPUs are faster models, so CUDA numbers them in reverse
//   CUDASIM_STATE       a folder through which processes share the GPUs
#pragma once

#include <cstddef>
#include <map>
#include <string>

#pragma GCC visibility push(hidden)
namespace cudasim {

std::string setting(const char* name, const char* otherwise = "");

inline constexpr int driver_version = 13020;

int gpu_count();
std::size_t gpu_capacity();
int gpu_capability();
std::string gpu_name(int gpu);
inline int pci_bus(int gpu) { return gpu + 1; }
// Every byte of a GPU's UUID is this.
inline char uuid_byte(int gpu) { return static_cast<char>(0xa0 + gpu); }
std::string uuid_text(int gpu);

void publish_use(int gpu, std::size_t bytes);
// By pid, of the processes that are alive.
std::map<int, std::size_t> use_of(int gpu);

}  // namespace cudasim
#pragma GCC visibility pop
