// A stand-in for cuDNN 9, whose graph API has one engine for everything.

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "libraries/handle.h"

using cudasim::Handle;

namespace {

// The numbers are those of cudnn_graph.h.
enum Status : unsigned { success = 0, device_allocation_failed = 4004, execution_failed = 5000 };
enum Kind : unsigned {
  convolution = 10,
  filter_gradient = 11,
  data_gradient = 12,
  matmul = 19,
  attention = 41,
  attention_gradient = 43
};
enum Attribute : unsigned {
  heuristic_results = 202,
  engine_workspace = 303,
  plan_workspace = 402,
  engine_count = 802,
  data_type = 901
};
enum Type : unsigned { int64_type = 3, descriptor_type = 15, int32_type = 23 };
enum DataType : unsigned { float16 = 2, bfloat16 = 9 };

constexpr std::size_t version = 92900;
constexpr std::int64_t workspace_bytes = 1 << 20;

// Each learns from the descriptors that it is given, so that a plan knows what it is for.
struct Descriptor {
  const char* operation = nullptr;
  const char* precision = nullptr;

  void learn_from(const Descriptor& other) {
    if (operation == nullptr) operation = other.operation;
    if (precision == nullptr) precision = other.precision;
  }
};

const char* operation_of(Kind kind) {
  switch (kind) {
    case convolution:
      return "fprop_implicit_gemm";
    case filter_gradient:
      return "wgrad_implicit_gemm";
    case data_gradient:
      return "dgrad_implicit_gemm";
    case matmul:
      return "gemm";
    case attention:
      return "sdpa_fprop";
    case attention_gradient:
      return "sdpa_bprop";
    default:
      return nullptr;
  }
}

std::span<Descriptor* const> descriptors_in(const void* values, std::int64_t count) {
  return {static_cast<Descriptor* const*>(values), static_cast<std::size_t>(count)};
}

}  // namespace

// NOLINTBEGIN(misc-use-internal-linkage)
extern "C" {

std::size_t cudnnGetVersion() { return version; }
std::size_t cudnnGetCudartVersion() { return 13000; }

unsigned cudnnGetProperty(unsigned part, int* number) {
  *number =
      static_cast<int>(std::array{version / 10000, version / 100 % 100, version % 100}.at(part));
  return success;
}

const char* cudnnGetErrorString(unsigned status) {
  switch (status) {
    case success:
      return "CUDNN_STATUS_SUCCESS";
    case device_allocation_failed:
      return "CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED";
    case execution_failed:
      return "CUDNN_STATUS_EXECUTION_FAILED";
    default:
      return "CUDNN_STATUS_NOT_SUPPORTED";
  }
}

void cudnnGetLastErrorString(char* text, std::size_t /*room*/) { *text = '\0'; }

unsigned cudnnCreate(Handle** handle) {
  *handle = cudasim::create_handle();
  return *handle != nullptr ? success : device_allocation_failed;
}

unsigned cudnnDestroy(Handle* handle) {
  cudasim::destroy_handle(handle);
  return success;
}

unsigned cudnnSetStream(Handle* handle, CUstream_st* stream) {
  handle->stream = stream;
  return success;
}

unsigned cudnnGetStream(Handle* handle, CUstream_st** stream) {
  *stream = handle->stream;
  return success;
}

unsigned cudnnBackendCreateDescriptor(unsigned kind, void** descriptor) {
  *descriptor = new Descriptor{operation_of(Kind{kind})};
  return success;
}

unsigned cudnnBackendDestroyDescriptor(void* descriptor) {
  delete static_cast<Descriptor*>(descriptor);
  return success;
}

unsigned cudnnBackendSetAttribute(void* descriptor, unsigned attribute, unsigned type,
                                  std::int64_t count, const void* values) {
  auto& own = *static_cast<Descriptor*>(descriptor);
  if (type == descriptor_type) {
    for (const Descriptor* part : descriptors_in(values, count)) {
      if (part != nullptr) own.learn_from(*part);
    }
  } else if (attribute == data_type) {
    const DataType of_tensor = *static_cast<const DataType*>(values);
    own.precision = of_tensor == float16 ? "f16" : of_tensor == bfloat16 ? "bf16" : nullptr;
  }
  return success;
}

// Lists of knobs and notes are empty.
unsigned cudnnBackendGetAttribute(void* descriptor, unsigned attribute, unsigned type,
                                  std::int64_t room, std::int64_t* count, void* values) {
  const bool is_number = type == int64_type || type == int32_type;
  if (count != nullptr) *count = is_number || attribute == heuristic_results ? 1 : 0;
  if (values == nullptr || room == 0) return success;
  if (type == descriptor_type)
    descriptors_in(values, 1).front()->learn_from(*static_cast<Descriptor*>(descriptor));
  if (type == int32_type) *static_cast<std::int32_t*>(values) = 0;
  if (type == int64_type) {
    const bool is_workspace = attribute == engine_workspace || attribute == plan_workspace;
    *static_cast<std::int64_t*>(values) = is_workspace                ? workspace_bytes
                                          : attribute == engine_count ? 1
                                                                      : 0;
  }
  return success;
}

unsigned cudnnBackendExecute(Handle* handle, void* plan, void* /*operands*/) {
  Descriptor known = *static_cast<Descriptor*>(plan);
  known.learn_from({"fusion", "f32"});
  const std::string kernel = std::string("sm80_xmma_") + known.operation + "_" + known.precision;
  return cudasim::launch(kernel, handle->stream) ? success : execution_failed;
}
}
// NOLINTEND(misc-use-internal-linkage)
