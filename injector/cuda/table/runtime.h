// The wrapped functions of libcudart. The others are seen through the driver calls that they make.
#pragma once

#include "injector/cuda/table/rows.h"

// clang-format off
#define CUTRIAGE_RUNTIME_CALLS(ROW)                                                                \
  ROW(cudaGetDeviceCount, 0, probe, (int* count), (count))                                         \
  ROW(cudaSetDevice, 0, select_device, (int device), (device))                                     \
  ROW(cudaDeviceReset, 0, reset_device, (), ())                                                    \
  ROW(cudaMemGetInfo, 0, tell_memory, (Size* free, Size* total), (free, total))                    \
  ROW(cudaMalloc, 0, allocate, (Handle* pointer, Size bytes), (pointer, bytes))                    \
  ROW(cudaMallocPitch, 0, allocate, (Handle* pointer, Size* pitch, Size width, Size height),       \
      (pointer, pitch, width, height))                                                             \
  ROW(cudaMallocManaged, 0, allocate_managed, (Handle* pointer, Size bytes, unsigned flags),       \
      (pointer, bytes, flags))                                                                     \
  ROW(cudaMallocHost, 0, allocate_pinned, (Handle* pointer, Size bytes), (pointer, bytes))         \
  ROW(cudaHostAlloc, 0, allocate_pinned, (Handle* pointer, Size bytes, unsigned flags),            \
      (pointer, bytes, flags))                                                                     \
  ROW(cudaHostRegister, 0, allocate_pinned, (Handle pointer, Size bytes, unsigned flags),          \
      (pointer, bytes, flags))                                                                     \
  CUTRIAGE_PTSZ(ROW, cudaMallocAsync, 0, allocate_ordered,                                         \
      (Handle* pointer, Size bytes, Handle stream), (pointer, bytes, stream))                      \
  CUTRIAGE_PTSZ(ROW, cudaMallocFromPoolAsync, 0, allocate_ordered,                                 \
      (Handle* pointer, Size bytes, Handle pool, Handle stream), (pointer, bytes, pool, stream))   \
  ROW(cudaMemPoolSetAttribute, 0, set_pool, (Handle pool, int kind, void* value_),                 \
      (pool, kind, value_))                                                                        \
  ROW(cudaFree, 0, free, (Handle pointer), (pointer))                                              \
  ROW(cudaFreeHost, 0, free, (Handle pointer), (pointer))                                          \
  ROW(cudaHostUnregister, 0, free, (Handle pointer), (pointer))                                    \
  CUTRIAGE_PTSZ(ROW, cudaFreeAsync, 0, free, (Handle pointer, Handle stream), (pointer, stream))   \
  CUTRIAGE_PTDS(ROW, cudaMemcpy, 0, blocking_copy,                                                 \
      (Handle to, const void* from, Size bytes, int kind), (to, from, bytes, kind))                \
  CUTRIAGE_PTSZ(ROW, cudaMemcpyAsync, 0, copy,                                                     \
      (Handle to, const void* from, Size bytes, int kind, Handle stream),                          \
      (to, from, bytes, kind, stream))                                                             \
  CUTRIAGE_PTDS(ROW, cudaMemcpy2D, 0, blocking_copy,                                               \
      (Handle to, Size to_pitch_, const void* from, Size from_pitch_, Size width, Size height,     \
       int kind), (to, to_pitch_, from, from_pitch_, width, height, kind))                         \
  CUTRIAGE_PTSZ(ROW, cudaMemcpy2DAsync, 0, copy,                                                   \
      (Handle to, Size to_pitch_, const void* from, Size from_pitch_, Size width, Size height,     \
       int kind, Handle stream), (to, to_pitch_, from, from_pitch_, width, height, kind, stream))  \
  CUTRIAGE_PTDS(ROW, cudaMemcpy3D, 0, copy, (const void* description), (description))              \
  CUTRIAGE_PTSZ(ROW, cudaMemcpy3DAsync, 0, copy, (const void* description, Handle stream),         \
      (description, stream))                                                                       \
  ROW(cudaMemcpyPeer, 0, copy,                                                                     \
      (Handle to, int to_device, const void* from, int from_device, Size bytes),                   \
      (to, to_device, from, from_device, bytes))                                                   \
  ROW(cudaMemcpyPeerAsync, 0, copy,                                                                \
      (Handle to, int to_device, const void* from, int from_device, Size bytes, Handle stream),    \
      (to, to_device, from, from_device, bytes, stream))                                           \
  CUTRIAGE_PTDS(ROW, cudaMemset, 0, copy, (Handle to, int value, Size bytes), (to, value, bytes))  \
  CUTRIAGE_PTSZ(ROW, cudaMemsetAsync, 0, copy, (Handle to, int value, Size bytes, Handle stream),  \
      (to, value, bytes, stream))                                                                  \
  ROW(__cudaRegisterFunction, 0, register_kernel,                                                  \
      (Handle binary_, const void* kernel, char* symbol_, const char* name_, int limit_,           \
       void* thread_, void* block_, void* block_size_, void* grid_size_, void* warp_size_),        \
      (binary_, kernel, symbol_, name_, limit_, thread_, block_, block_size_, grid_size_,          \
       warp_size_))                                                                                \
  ROW(__cudaGetKernel, 0, alias_kernel, (Handle* kernel, const void* original),                    \
      (kernel, original))                                                                          \
  CUTRIAGE_PTSZ(ROW, __cudaLaunchKernel, 0, launch,                                                \
      (const void* kernel, Dim3 grid_, Dim3 block_, void** arguments_, Size shared_,               \
       Handle stream), (kernel, grid_, block_, arguments_, shared_, stream))                       \
  CUTRIAGE_PTSZ(ROW, cudaLaunchKernel, 0, launch,                                                  \
      (const void* kernel, Dim3 grid_, Dim3 block_, void** arguments_, Size shared_,               \
       Handle stream), (kernel, grid_, block_, arguments_, shared_, stream))                       \
  CUTRIAGE_PTSZ(ROW, cudaLaunchCooperativeKernel, 0, launch,                                       \
      (const void* kernel, Dim3 grid_, Dim3 block_, void** arguments_, Size shared_,               \
       Handle stream), (kernel, grid_, block_, arguments_, shared_, stream))                       \
  CUTRIAGE_PTSZ(ROW, cudaLaunchKernelExC, 0, launch,                                               \
      (const void* config_, const void* kernel, void** arguments_), (config_, kernel, arguments_)) \
  ROW(cudaConfigureCall, 0, configure_launch,                                                      \
      (Dim3 grid_, Dim3 block_, Size shared_, Handle stream), (grid_, block_, shared_, stream))    \
  CUTRIAGE_PTSZ(ROW, cudaLaunch, 0, launch, (const void* kernel), (kernel))                        \
  CUTRIAGE_PTSZ(ROW, cudaGraphLaunch, 0, launch, (Handle graph, Handle stream), (graph, stream))   \
  CUTRIAGE_PTSZ(ROW, cudaStreamBeginCapture, 0, begin_capture, (Handle stream, int mode_),         \
      (stream, mode_))                                                                             \
  CUTRIAGE_PTSZ(ROW, cudaStreamEndCapture, 0, end_capture, (Handle stream, Handle* graph),         \
      (stream, graph))                                                                             \
  ROW(cudaDeviceSynchronize, 0, wait_for_device, (), ())                                           \
  ROW(cudaThreadSynchronize, 0, wait_for_device, (), ())                                           \
  CUTRIAGE_PTSZ(ROW, cudaStreamSynchronize, 0, wait_for_stream, (Handle stream), (stream))         \
  CUTRIAGE_PTSZ(ROW, cudaStreamQuery, 0, poll_stream, (Handle stream), (stream))                   \
  CUTRIAGE_PTSZ(ROW, cudaEventRecord, 0, mark_event, (Handle event, Handle stream),                \
      (event, stream))                                                                             \
  CUTRIAGE_PTSZ(ROW, cudaEventRecordWithFlags, 0, mark_event,                                      \
      (Handle event, Handle stream, unsigned flags), (event, stream, flags))                       \
  ROW(cudaEventSynchronize, 0, wait_for_event, (Handle event), (event))                            \
  ROW(cudaEventQuery, 0, poll_event, (Handle event), (event))                                      \
  ROW(cudaProfilerStart, 0, start_range, (), ())                                                   \
  ROW(cudaProfilerStop, 0, stop_range, (), ())                                                     \
  CUTRIAGE_PTSZ(ROW, cudaGetDriverEntryPoint, 0, look_up,                                          \
      (const char* name_, void** function_, Flags64 flags, void* status_),                         \
      (name_, function_, flags, status_))                                                          \
  CUTRIAGE_PTSZ(ROW, cudaGetDriverEntryPointByVersion, 0, look_up,                                 \
      (const char* name_, void** function_, unsigned version, Flags64 flags, void* status_),       \
      (name_, function_, version, flags, status_))
// clang-format on
