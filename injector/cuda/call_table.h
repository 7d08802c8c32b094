// The wrapped CUDA calls and runtimes. Hooks, exports and the version script are made from these
// tables. The preprocessor also reads this file for the version script, so it holds only macros.
#pragma once

// ROW(name, parameters, arguments). The argument names appear in reports, and one named `bytes` is
// the call's size. Enums and handles are spelled as the int and pointer that they are, so that the
// build needs no toolkit; a test checks each row against NVIDIA's headers.
// clang-format off
#define CUTRIAGE_CUDA_CALLS(ROW)                                                                 \
  ROW(cudaMalloc, (void** pointer, std::size_t bytes), (pointer, bytes))                         \
  ROW(cudaFree, (void* pointer), (pointer))                                                      \
  ROW(cudaMemcpyAsync, (void* to, const void* from, std::size_t bytes, int kind, void* stream),  \
      (to, from, bytes, kind, stream))                                                           \
  ROW(cudaStreamSynchronize, (void* stream), (stream))

// ROW(CUDART_VERSION, symbol version, ...). The symbol version is also the library's SONAME. A
// runtime that is not listed passes by untouched.
#define CUTRIAGE_CUDA_RUNTIMES(ROW, ...)       \
  ROW(8000, libcudart.so.8.0, __VA_ARGS__)     \
  ROW(9000, libcudart.so.9.0, __VA_ARGS__)     \
  ROW(9010, libcudart.so.9.1, __VA_ARGS__)     \
  ROW(9020, libcudart.so.9.2, __VA_ARGS__)     \
  ROW(10000, libcudart.so.10.0, __VA_ARGS__)   \
  ROW(10010, libcudart.so.10.1, __VA_ARGS__)   \
  ROW(10020, libcudart.so.10.2, __VA_ARGS__)   \
  ROW(11000, libcudart.so.11.0, __VA_ARGS__)   \
  ROW(12000, libcudart.so.12, __VA_ARGS__)     \
  ROW(13000, libcudart.so.13, __VA_ARGS__)
// clang-format on
