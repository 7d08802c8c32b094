// What NVML said of the machine's GPUs: at the job's start, when one ran out, and after a failure.
// The Xids are of the whole time in between.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cutriage::recording {

inline constexpr std::int64_t not_available = -1;

struct GpuHolder {
  int pid = 0;
  std::int64_t bytes = not_available;
  // False if the pid may be another namespace's. Then nothing below is known.
  bool identified = false;
  bool in_job = false;
  bool same_user = false;
  std::string command;
  std::string owner;
  std::uint64_t started_ns = 0;
  // These only of the same user's.
  bool is_kernel = false;  // of Jupyter
  std::string notebook;
  bool is_idle = false;
  std::uint64_t idle_since_ns = 0;  // 0 unless the kernel itself says so
};

// A whole GPU, or one MIG instance.
struct Gpu {
  int index = 0;  // as nvidia-smi numbers them; an instance has its parent's
  std::string uuid;
  std::string model;
  int capability = 0;                     // major * 10 + minor; 0 if it is not known
  std::int64_t capacity = not_available;  // without what the driver keeps for itself
  std::int64_t free = not_available;
  std::int64_t utilization = not_available;
  std::vector<GpuHolder> holders;
  std::int64_t ecc_errors = not_available;     // uncorrectable, since the driver was loaded
  std::int64_t remapped_rows = not_available;  // for uncorrectable errors, in the GPU's life
  std::int64_t remap_failed = not_available;   // 0 or 1
};

// Times are nanoseconds since the Unix epoch.
struct GpuSample {
  std::uint64_t began_ns = 0;
  std::uint64_t ended_ns = 0;  // 0 if NVML has not answered
  std::string problem;
  std::vector<Gpu> gpus;
  std::vector<int> lost;  // the indices of GPUs that NVML cannot reach, which `gpus` lacks
};

struct XidEvent {
  std::string uuid;
  int code = 0;
  std::uint64_t time_ns = 0;  // of the latest with this code on this GPU
};

struct GpuSamples {
  std::vector<GpuSample> looks;  // oldest first
  std::vector<XidEvent> xids;
};

// It replaces an earlier one with the same code and GPU, so the list stays short.
void add_xid(XidEvent xid, std::vector<XidEvent>& xids);

// The file's content, and back. `name` is for the message.
std::string gpu_samples_text(const GpuSamples& samples);
GpuSamples parse_gpu_samples(std::string_view text, const std::string& name);

}  // namespace cutriage::recording
