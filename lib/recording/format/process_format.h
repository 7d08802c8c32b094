// The layout of a process file: what one process image records about itself, through a shared
// mapping that outlives SIGKILL. All supported machines are 64-bit and little-endian, so one
// layout serves them all. A later format may only append members to ProcessFile.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>

#include "lib/recording/format/collective_format.h"
#include "lib/recording/format/cuda_format.h"
#include "lib/recording/format/fields.h"
#include "lib/recording/format/heap_format.h"
#include "lib/recording/format/stack_format.h"
#include "lib/recording/format/tensor_format.h"

namespace cutriage::recording {

inline constexpr std::uint32_t format_version = 1;
inline constexpr std::string_view process_magic = "CUTRIAGE";

namespace layout {

struct Header {
  Text<8> magic;
  std::uint32_t version;
  std::uint32_t file_size;
  std::int32_t pid;
  std::int32_t parent_pid;
  std::uint64_t wall_clock_ns;  // taken with monotonic_ns; all other times are monotonic
  std::uint64_t monotonic_ns;
  std::uint64_t exit_ns;  // 0 until the process exits by itself
  std::int32_t exit_code;
  std::uint32_t unrecorded_threads;  // threads that called CUDA when no ring was free
  Text<16> architecture;
  Text<72> host;
  Text<4096> command;      // each argument ends with a NUL
  Text<8192> environment;  // each NAME=value ends with a NUL
  std::uint32_t command_size;
  std::uint32_t environment_size;
};

struct Module {
  std::uint64_t start;
  std::uint64_t end;
  std::uint64_t bias;              // added to the file's addresses
  std::uint64_t modified_ns;       // the file's time, kept only where there is no build id
  std::uint64_t unwind_index;      // the address of .eh_frame_hdr, or 0
  std::uint32_t first_generation;  // the first and last scan of the loader's list that saw it
  std::uint32_t last_generation;
  std::uint32_t path_offset;
  std::uint16_t path_size;
  std::uint16_t build_id_size;
  std::array<std::uint8_t, 32> build_id;
};

struct ModuleTable {
  std::uint32_t count;
  std::uint32_t generation;
  std::uint32_t paths_size;
  std::uint32_t overflowed;
  std::array<Module, 1536> modules;
  Text<163840> paths;
};

struct Crash {
  std::uint32_t written;  // set once the members up to `registers` are there
  std::int32_t tid;
  std::int32_t signal;
  std::int32_t code;             // si_code
  std::int32_t sender;           // for a signal that a process sent
  std::uint32_t stack_has_room;  // whether the memory just below the stack pointer is mapped
  std::uint64_t time_ns;
  std::uint64_t address;  // for a signal that the CPU raised
  std::uint64_t pc;
  std::uint64_t sp;
  std::uint64_t link;
  std::array<std::uint64_t, 32> registers;  // by DWARF number
  Text<16> thread_name;
  Text<256> exception_type;  // mangled; of the C++ exception being handled, if any
  Text<1024> exception_text;
  Stack stack;  // the faulting instruction, then return addresses
};

struct CrashTable {
  std::uint64_t count;  // may exceed the size of `crashes`
  std::array<Crash, 8> crashes;
};

// A refused host allocation, or a CUDA call that returned an error.
struct Failure {
  std::uint64_t number;  // from 1; 0 while it is being written
  std::uint64_t time_ns;
  std::uint64_t bytes;                // asked for, if the call has a size
  std::uint64_t address_space_limit;  // RLIMIT_AS, or 0 for none
  std::int32_t tid;
  std::int32_t error;             // errno or cudaError_t
  std::uint32_t runtime_version;  // like CUDART_VERSION; 0 for an unversioned runtime
  std::uint32_t recovered;        // the same call has since worked on the same thread
  Text<48> function;
  Stack stack;  // return addresses
};

// Keeps the first few failures and the latest ones.
struct FailureLog {
  static constexpr std::size_t kept_from_start = 4;
  std::uint64_t count;
  std::array<Failure, 16> failures;
};

struct Call {
  static constexpr std::int32_t in_flight = std::numeric_limits<std::int32_t>::min();
  std::uint64_t time_ns;
  std::uint32_t function;  // index into ProcessFile::signatures
  std::int32_t result;
  std::array<std::uint64_t, 6> arguments;  // an output pointer is replaced by its value
};

struct CallRing {
  enum State : std::uint8_t { unused, owned, released };
  std::uint32_t state;
  std::int32_t tid;
  std::uint64_t count;
  // These three only grow, also when another thread takes the ring.
  std::uint64_t completed;  // calls that did some work
  std::uint64_t polls;      // calls that only asked whether work was done
  std::uint64_t launches;
  std::array<std::uint64_t, 3> padding;  // keeps each call on one cache line
  std::array<Call, 32> calls;
};

struct ProcessFile {
  Header header;
  CrashTable crashes;
  FailureLog host_refusals;
  FailureLog cuda_errors;
  ModuleTable modules;
  std::array<Text<96>, 256> signatures;  // "cudaMalloc(pointer, bytes)"
  alignas(64) std::array<CallRing, 128> rings;
  CudaTable cuda;
  SiteTable sites;
  HeapTable heap;
  CommunicatorTable communicators;
  std::array<FewDroppedKernels, CudaTable::stream_count> few_dropped_kernels;
  // By device: the launches in doubt on streams that were evicted from the table.
  std::array<std::uint64_t, 16> evicted_launches;
  GraphTable graphs;
  std::array<DroppedKernels, CudaTable::stream_count> dropped_kernels;
  TensorTable tensors;
  std::array<LaunchSites, CudaTable::stream_count> launch_sites;
};

inline std::uint64_t launches_of(const ProcessFile& file) {
  std::uint64_t launches = file.cuda.launches;
  for (const CallRing& ring : file.rings) launches += ring.launches;
  return launches;
}

static_assert(sizeof(Call) == 64);

}  // namespace layout
}  // namespace cutriage::recording
