// A stand-in for cuBLAS.

#include <array>

#include "libraries/gemm.h"

using cudasim::Handle;
using namespace cudasim::blas;

// NOLINTBEGIN(misc-use-internal-linkage)
extern "C" {

Status cublasCreate_v2(Handle** handle) {
  *handle = cudasim::create_handle();
  return *handle != nullptr ? success : alloc_failed;
}

Status cublasDestroy_v2(Handle* handle) {
  cudasim::destroy_handle(handle);
  return success;
}

Status cublasSetStream_v2(Handle* handle, CUstream_st* stream) {
  handle->stream = stream;
  return success;
}

Status cublasGetStream_v2(Handle* handle, CUstream_st** stream) {
  *stream = handle->stream;
  return success;
}

Status cublasGetVersion_v2(Handle* /*handle*/, int* number) {
  *number = version;
  return success;
}

Status cublasGetProperty(unsigned part, int* number) {
  *number = std::array{version / 10000, version / 100 % 100, version % 100}.at(part);
  return success;
}

const char* cublasGetStatusName(Status status) {
  switch (status) {
    case success:
      return "CUBLAS_STATUS_SUCCESS";
    case alloc_failed:
      return "CUBLAS_STATUS_ALLOC_FAILED";
    case execution_failed:
      return "CUBLAS_STATUS_EXECUTION_FAILED";
    default:
      return "CUBLAS_STATUS_NOT_SUPPORTED";
  }
}

// Its batched forms have the same first parameters, and the table makes them aliases.
Status cublasGemmEx(Handle* handle, int /*a_form*/, int /*b_form*/, int /*m*/, int /*n*/, int /*k*/,
                    const void* /*alpha*/, const void* /*a*/, DataType a_type) {
  return multiply(a_type, handle->stream);
}
}
// NOLINTEND(misc-use-internal-linkage)
