// What the stand-ins for cuBLAS and cuBLASLt share.
#pragma once

#include "libraries/handle.h"

namespace cudasim::blas {

enum Status : unsigned { success = 0, alloc_failed = 3, execution_failed = 13, not_supported = 15 };
enum DataType : unsigned { float16 = 2, bfloat16 = 14 };  // of cudaDataType

inline constexpr int version = 130400;

// Its kernels say their precision as the real ones do.
inline Status multiply(DataType type, CUstream_st* stream) {
  const char* kernel = type == float16    ? "ampere_fp16_s16816gemm"
                       : type == bfloat16 ? "ampere_bf16_s16816gemm"
                                          : "ampere_sgemm";
  return launch(kernel, stream) ? success : execution_failed;
}

}  // namespace cudasim::blas
