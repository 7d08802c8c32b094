// What a process file holds about CUDA. cuda_format.h explains the members.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/recording/format/cuda_terms.h"
#include "lib/recording/reader/field_reader.h"

namespace cutriage::recording {

namespace layout {
struct CudaTable;
struct ProcessFile;
}  // namespace layout

struct DeviceUse {
  struct Point {
    std::uint64_t time_ns;
    std::uint64_t bytes;
  };
  int device = 0;
  std::string uuid;  // as nvidia-smi prints it, without "GPU-"
  std::uint64_t capacity = 0;
  std::uint64_t live = 0;
  std::uint64_t peak = 0;
  std::uint64_t steps = 0;
  std::vector<Point> timeline;
  std::vector<std::uint64_t> floors;
};

struct DeviceHolding {
  int device = 0;
  MemoryKind kind = MemoryKind::plain;
  std::uint32_t site = 0;
  std::uint64_t bytes = 0;
  std::uint64_t blocks = 0;
  std::uint64_t bytes_at_oom = 0;
  std::uint64_t blocks_at_oom = 0;
};

// A launch that no synchronization has shown to have succeeded.
struct PendingLaunch {
  std::uint64_t order = 0;
  int device = 0;
  std::uint64_t stream = 0;
  std::string kernel;          // mangled; empty if it is not known
  std::uint32_t graph = 0;     // the id of a graph that was launched instead
  bool finished = false;       // as CUPTI says
  std::uint64_t launches = 1;  // a kernel's launches beyond the ring share one entry
  std::uint32_t site = 0;
  bool has_other_sites = false;  // among those launches
};

struct GraphKernel {
  std::string name;  // mangled; empty for all that is not known of the graph
  std::uint64_t nodes = 1;
};

struct ErrorDetail {
  Purpose purpose = Purpose::other;
  int device = 0;
  std::uint64_t repeats = 0;
  std::uint64_t launches = 0;
  std::uint64_t live = 0;
  std::optional<std::uint64_t> free;
  std::uint64_t pointer = 0;
  PointerState pointer_state = PointerState::unknown;
  std::uint32_t block_site = 0;
  std::string kernel;
  std::optional<int> exit_code;
};

struct ProfilerCall {
  std::uint64_t time_ns = 0;
  std::uint64_t launches = 0;
  std::uint32_t site = 0;
  int result = 0;
  ProfilerAction action = ProfilerAction::subscribe;
  std::string function;
};

struct CudaUse {
  bool used = false;
  bool overflowed = false;
  std::uint64_t launches = 0;
  std::uint64_t release_threshold = 0;
  std::vector<std::string> ancestors;
  std::string tracer;
  bool has_nvbit = false;
  std::vector<DeviceUse> devices;
  std::vector<DeviceHolding> holdings;
  std::vector<PendingLaunch> pending;                        // oldest first
  std::uint64_t earlier_pending = 0;                         // whose kernels are no longer known
  std::map<std::uint32_t, std::vector<GraphKernel>> graphs;  // of those launches, by id
  std::optional<std::uint32_t> capture_site;                 // of the first capture of a graph
  std::map<std::uint64_t, ErrorDetail> errors;               // by the failure's number
  std::vector<std::string> driver_log;
  std::vector<ProfilerCall> profiler_calls;  // oldest first
  BackEnd back_end = BackEnd::not_asked;
  int back_end_result = 0;
};

CudaUse parse_cuda(const layout::ProcessFile& file, WallClock wall_time);

// Empty if there is no such kernel.
std::string kernel_name(const layout::CudaTable& table, std::uint32_t id);

// The call sites worth symbolizing: those of the largest holdings, of blocks that could not be
// freed, of launches in doubt, of profilers' calls and of a graph capture.
std::vector<std::uint32_t> sites_of(const CudaUse& cuda);

}  // namespace cutriage::recording
