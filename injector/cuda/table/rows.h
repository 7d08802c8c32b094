// How the tables of wrapped functions are written. Hooks and exports are made from them.
//
//   ROW(symbol, since, effect, (parameters), (arguments))
//
// `since` is the version from which cuGetProcAddress gives this symbol for its base name, and 0
// outside the driver. `effect` is an Effect. An argument's name appears in reports, unless it ends
// with _, and may be that of a Role. One that is shown, and points to a handle, a size or an int,
// is an output. Enums and handles are spelled as the int and pointer that they are, so that the
// build needs no toolkit; tests check each row against NVIDIA's headers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

// A function, and its variant for the per-thread default stream.
// clang-format off
#define CUTRIAGE_PTSZ(ROW, symbol, ...) ROW(symbol, __VA_ARGS__) ROW(symbol##_ptsz, __VA_ARGS__)
#define CUTRIAGE_PTDS(ROW, symbol, ...) ROW(symbol, __VA_ARGS__) ROW(symbol##_ptds, __VA_ARGS__)
// clang-format on

namespace cutriage::injector::cuda {

using Handle = void*;  // also an address on the device
using Size = std::size_t;
using Flags64 = std::uint64_t;

struct Dim3 {
  unsigned x;
  unsigned y;
  unsigned z;
};

struct UniqueId {
  std::array<char, 128> bytes;
};

}  // namespace cutriage::injector::cuda
