// What a process file holds about CUDA, beside the rings of calls and the log of errors.
#pragma once

#include <array>
#include <cstdint>

#include "lib/recording/format/cuda_terms.h"
#include "lib/recording/format/fields.h"

namespace cutriage::recording::layout {

// In a launch's `kernel` argument this marks a kernel's id: one more than the offset of its name
// in CudaTable::kernel_names. Without it, the argument is a handle that has no known name.
inline constexpr std::uint64_t named_kernel = std::uint64_t{1} << 63U;

struct DevicePoint {
  std::uint64_t time_ns;
  std::uint64_t bytes;  // the most that was live from then until the next point
};

// When a series is full, neighbours are merged and each entry then covers twice as much.
struct Device {
  std::array<std::uint8_t, 16> uuid;  // uuid and capacity only if the job queried them
  std::uint64_t capacity;
  std::uint64_t live;
  std::uint64_t peak;
  std::uint64_t point_count;
  std::uint64_t point_span_ns;
  std::array<DevicePoint, 256> points;
  std::uint64_t steps;                   // waits for the device that followed some work
  std::uint64_t floor_shift;             // a floor covers 2^floor_shift steps
  std::array<std::uint64_t, 32> floors;  // the least that was live at the end of those steps
};

// The live blocks of one kind that one call site has on one device.
struct Holding {
  std::uint64_t bytes;
  std::uint64_t bytes_at_oom;  // when an allocation last failed
  std::uint32_t blocks;
  std::uint32_t blocks_at_oom;
  std::uint32_t site;
  std::uint8_t device;
  MemoryKind kind;
};

struct Launch {
  std::uint64_t order;        // grows from one launch of the process to the next
  std::uint32_t kernel;       // the id of a kernel or a graph, or 0
  std::uint32_t correlation;  // CUPTI's, or 0
};

struct Stream {
  std::uint64_t handle;
  std::int32_t device;
  std::int32_t tid;  // of a per-thread default stream
  std::uint64_t launched;
  std::uint64_t clean;              // how many of them are known to have finished without an error
  std::array<Launch, 64> launches;  // a ring
};

// The kernels that fell out of a stream's ring before a wait cleared them, in a hash table by id.
// Valid only while more launches are in doubt than the ring holds.
struct DroppedKernels {
  static constexpr std::uint32_t most_kernels = 192;
  struct Kernel {
    Launch last;
    std::uint32_t launches;
    std::uint32_t round;  // the slot is free unless this equals the table's round
  };
  std::uint32_t round;  // changes each time that the ring begins to lose launches; 0 until then
  std::uint32_t count;
  std::array<Kernel, 256> kernels;
};

// The call sites of a stream's launches, at the same indices as in Stream and DroppedKernels.
struct LaunchSites {
  static constexpr std::uint32_t among_others = 1U << 31U;  // other lines launched it too
  std::array<std::uint32_t, 64> recent;
  std::array<std::uint32_t, 256> dropped;
};

// DroppedKernels as older files have it, which lack ProcessFile::dropped_kernels. Invalid once
// full.
struct FewDroppedKernels {
  struct Kernel {
    Launch last;
    std::uint64_t launches;
  };
  std::uint64_t count;
  std::array<Kernel, 16> kernels;
};

// The distinct kernels of each instantiated graph. A graph's list ends at an entry with no nodes,
// whose kernel is unknown_graph if the graph may run other kernels too, and else 0.
struct GraphTable {
  struct Kernel {
    std::uint32_t kernel;
    std::uint32_t nodes;
    bool operator==(const Kernel&) const = default;
  };
  std::uint32_t captures;    // how many stream captures were begun
  std::uint32_t first_site;  // the call site of the first capture
  std::uint64_t size;
  std::array<Kernel, 8192> kernels;
};

// Belongs to the Failure with the same index and number in ProcessFile::cuda_errors.
struct ErrorDetail {
  static constexpr std::int32_t not_exiting = -1;
  std::uint64_t number;
  std::uint64_t repeats;
  std::uint64_t launches;  // of the process until then
  std::uint64_t live;      // on the device
  std::uint64_t free;      // the free bytes that the job queried next, plus 1; or 0
  std::uint64_t pointer;
  std::uint32_t block_site;  // where the block that `pointer` is or was in was allocated
  std::uint32_t kernel;
  std::int32_t device;
  std::int32_t exit_code;  // that the process was already exiting with
  Purpose purpose;
  PointerState pointer_state;
};

struct ProfilerCall {
  std::uint64_t time_ns;   // 0 while it is being written
  std::uint64_t launches;  // of the process until then
  std::uint32_t site;
  std::int32_t result;
  ProfilerAction action;
  Text<39> function;
};

struct CudaTable {
  static constexpr std::size_t profiler_calls_kept_from_start = 8;
  static constexpr std::size_t stream_count = 48;

  std::uint32_t used;
  std::uint32_t overflowed;         // some blocks, devices, kernels or streams found no room
  std::uint64_t launches;           // by threads with no ring of calls
  std::uint64_t release_threshold;  // that the job set for a stream-ordered pool
  Text<256> ancestors;              // their names, the parent's first, each ending with a newline
  Text<16> tracer;
  std::uint64_t has_nvbit;
  std::array<Device, 16> devices;
  std::uint64_t holding_count;
  std::array<Holding, 1024> holdings;
  std::array<Stream, stream_count> streams;
  std::array<ErrorDetail, 16> errors;
  Text<2048> driver_log;  // the tail of the driver's log, at the last error
  std::uint64_t profiler_call_count;
  std::array<ProfilerCall, 32> profiler_calls;
  BackEnd back_end;
  std::int32_t back_end_result;
  std::array<std::uint32_t, 8192> finished;  // correlation ids, indexed modulo the size
  std::uint64_t kernel_names_size;
  Text<262144> kernel_names;  // mangled, of those that were launched; each ends with a NUL
};

}  // namespace cutriage::recording::layout
