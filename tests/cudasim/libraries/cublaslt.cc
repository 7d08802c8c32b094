// A stand-in for cuBLASLt, which has one algorithm for everything.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <map>

#include "libraries/gemm.h"

using namespace cudasim::blas;

namespace {

// A matrix's layout or a matmul's settings. An attribute that was never set reads as 0.
using Descriptor = std::map<unsigned, std::uint64_t>;
enum LayoutAttribute : std::uint8_t {
  element_type = 0,
  rows = 2,
  columns = 3,
  stride = 4,
  batch = 5
};
enum MatmulAttribute : std::uint8_t { compute_type = 0, scale_type = 1 };

Descriptor& descriptor_at(void* handle) { return *static_cast<Descriptor*>(handle); }

// cublasLtMatmulHeuristicResult_t
struct Choice {
  std::array<std::uint64_t, 8> algorithm;
  std::size_t workspace;
  Status state;
  float waves;
  std::array<int, 4> reserved;
};

}  // namespace

// NOLINTBEGIN(misc-use-internal-linkage)
extern "C" {

std::size_t cublasLtGetVersion() { return version; }

Status cublasLtMatrixLayoutCreate(void** layout, DataType type, std::uint64_t height,
                                  std::uint64_t width, std::uint64_t step) {
  *layout = new Descriptor{
      {element_type, type}, {rows, height}, {columns, width}, {stride, step}, {batch, 1}};
  return success;
}

Status cublasLtMatmulDescCreate(void** operation, unsigned computed, DataType scale) {
  *operation = new Descriptor{{compute_type, computed}, {scale_type, scale}};
  return success;
}

// The table makes these three serve a matmul's settings too.
Status cublasLtMatrixLayoutDestroy(void* layout) {
  delete &descriptor_at(layout);
  return success;
}

Status cublasLtMatrixLayoutSetAttribute(void* layout, unsigned attribute, const void* value,
                                        std::size_t bytes) {
  std::memcpy(&(descriptor_at(layout)[attribute] = 0), value,
              std::min(bytes, sizeof(std::uint64_t)));
  return success;
}

Status cublasLtMatrixLayoutGetAttribute(void* layout, unsigned attribute, void* value,
                                        std::size_t bytes, std::size_t* written) {
  const auto found = descriptor_at(layout).find(attribute);
  const std::uint64_t known = found != descriptor_at(layout).end() ? found->second : 0;
  std::memcpy(value, &known, std::min(bytes, sizeof(known)));
  if (written != nullptr) *written = bytes;
  return success;
}

Status cublasLtMatmulAlgoGetHeuristic(void* /*handle*/, void* /*operation*/, void* /*a*/,
                                      void* /*b*/, void* /*c*/, void* /*d*/, void* /*preference*/,
                                      int /*room*/, void* choices, int* count) {
  *static_cast<Choice*>(choices) = {.waves = 1};
  *count = 1;
  return success;
}

Status cublasLtMatmul(void* /*handle*/, void* /*operation*/, void* /*alpha*/, void* /*a*/,
                      void* a_layout, void* /*b*/, void* /*b_layout*/, void* /*beta*/, void* /*c*/,
                      void* /*c_layout*/, void* /*d*/, void* /*d_layout*/, void* /*algorithm*/,
                      void* /*workspace*/, std::size_t /*workspace_bytes*/, CUstream_st* stream) {
  return multiply(static_cast<DataType>(descriptor_at(a_layout).at(element_type)), stream);
}
}
// NOLINTEND(misc-use-internal-linkage)
