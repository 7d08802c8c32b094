// The part of NVIDIA's cudacoredump.h that we use, so that the build needs no cuda-gdb. Tested
// against that header. Rows grow with the driver: each struct is only the start of its row.
#pragma once

#include <array>
#include <cstdint>

namespace cutriage::symbols::cudacore {

// A section's sh_link is the table above it, and its sh_info the row there.
enum SectionType : std::uint32_t {
  relocated_cubin = 0x80000007,
  call_table = 0x80000008,
  sm_table = 0x8000000b,
  grid_table = 0x8000000c,
  block_table = 0x8000000d,
  warp_table = 0x8000000e,
  thread_table = 0x8000000f,
  module_table = 0x80000010,
};

struct ModuleRow {
  std::uint64_t handle;
};

struct GridRow {
  std::uint64_t id;
  std::uint64_t context;
  std::uint64_t function;
  std::uint64_t entry;
  std::uint64_t module;
};

struct SmRow {
  std::uint64_t id;
  // Since driver 555.
  std::uint32_t exception;
  std::uint32_t has_error_pc;
  std::uint64_t error_pc;
};

struct BlockRow {
  std::uint64_t grid;
  std::array<std::uint32_t, 3> index;
};

struct WarpRow {
  std::uint64_t error_pc;
  std::uint32_t id;
  std::uint32_t valid_lanes;
  std::uint32_t active_lanes;
  std::uint32_t is_at_breakpoint;
  std::uint32_t has_error_pc;
};

struct ThreadRow {
  std::uint64_t pc;
  std::uint64_t offset;
  std::uint32_t lane;
  std::array<std::uint32_t, 3> index;
  std::uint32_t exception;
};

struct CallRow {
  std::uint64_t offset;
  std::uint64_t return_address;
  std::uint32_t level;
};

}  // namespace cutriage::symbols::cudacore
