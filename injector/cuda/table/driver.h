// The wrapped functions of libcuda. A name needs a row for each version after its first row's.
#pragma once

#include "injector/cuda/table/rows.h"

// clang-format off
#define CUTRIAGE_DRIVER_CALLS(ROW)                                                                 \
  ROW(cuGetProcAddress, 11030, look_up,                                                            \
      (const char* name_, void** function_, int version, Flags64 flags),                           \
      (name_, function_, version, flags))                                                          \
  ROW(cuGetProcAddress_v2, 12000, look_up,                                                         \
      (const char* name_, void** function_, int version, Flags64 flags, void* status_),            \
      (name_, function_, version, flags, status_))                                                 \
  ROW(cuInit, 2000, probe, (unsigned flags), (flags))                                              \
  ROW(cuDeviceGetUuid, 9020, tell_device, (void* uuid_, int device), (uuid_, device))              \
  ROW(cuDeviceGetUuid_v2, 11040, tell_device, (void* uuid_, int device), (uuid_, device))          \
  ROW(cuDeviceTotalMem_v2, 3020, tell_device, (Size* total, int device), (total, device))          \
  ROW(cuDevicePrimaryCtxRetain, 7000, retain_context, (Handle* context, int device),               \
      (context, device))                                                                           \
  ROW(cuDevicePrimaryCtxReset, 7000, reset_device, (int device), (device))                         \
  ROW(cuDevicePrimaryCtxReset_v2, 11000, reset_device, (int device), (device))                     \
  ROW(cuCtxCreate_v2, 3020, create_context, (Handle* context, unsigned flags, int device),         \
      (context, flags, device))                                                                    \
  ROW(cuCtxCreate_v3, 11040, create_context,                                                       \
      (Handle* context, void* affinity_, int count_, unsigned flags, int device),                  \
      (context, affinity_, count_, flags, device))                                                 \
  ROW(cuCtxCreate_v4, 12050, create_context,                                                       \
      (Handle* context, void* options_, unsigned flags, int device),                               \
      (context, options_, flags, device))                                                          \
  ROW(cuCtxDestroy_v2, 4000, destroy_context, (Handle context), (context))                         \
  ROW(cuCtxSetCurrent, 4000, select_context, (Handle context), (context))                          \
  ROW(cuCtxPushCurrent_v2, 4000, push_context, (Handle context), (context))                        \
  ROW(cuCtxPopCurrent_v2, 4000, pop_context, (Handle* context), (context))                         \
  ROW(cuMemGetInfo_v2, 3020, tell_memory, (Size* free, Size* total), (free, total))                \
  ROW(cuMemAlloc_v2, 3020, allocate, (Handle* pointer, Size bytes), (pointer, bytes))              \
  ROW(cuMemAllocPitch_v2, 3020, allocate,                                                          \
      (Handle* pointer, Size* pitch, Size width, Size height, unsigned element_),                  \
      (pointer, pitch, width, height, element_))                                                   \
  ROW(cuMemAllocManaged, 6000, allocate_managed, (Handle* pointer, Size bytes, unsigned flags),    \
      (pointer, bytes, flags))                                                                     \
  ROW(cuMemAllocHost_v2, 3020, allocate_pinned, (Handle* pointer, Size bytes), (pointer, bytes))   \
  ROW(cuMemHostAlloc, 2020, allocate_pinned, (Handle* pointer, Size bytes, unsigned flags),        \
      (pointer, bytes, flags))                                                                     \
  ROW(cuMemHostRegister_v2, 6050, allocate_pinned, (Handle pointer, Size bytes, unsigned flags),   \
      (pointer, bytes, flags))                                                                     \
  CUTRIAGE_PTSZ(ROW, cuMemAllocAsync, 11020, allocate_ordered,                                     \
      (Handle* pointer, Size bytes, Handle stream), (pointer, bytes, stream))                      \
  CUTRIAGE_PTSZ(ROW, cuMemAllocFromPoolAsync, 11020, allocate_ordered,                             \
      (Handle* pointer, Size bytes, Handle pool, Handle stream), (pointer, bytes, pool, stream))   \
  ROW(cuMemPoolSetAttribute, 11020, set_pool, (Handle pool, int kind, void* value_),               \
      (pool, kind, value_))                                                                        \
  ROW(cuMemFree_v2, 3020, free, (Handle pointer), (pointer))                                       \
  ROW(cuMemFreeHost, 2000, free, (Handle pointer), (pointer))                                      \
  ROW(cuMemHostUnregister, 4000, free, (Handle pointer), (pointer))                                \
  CUTRIAGE_PTSZ(ROW, cuMemFreeAsync, 11020, free, (Handle pointer, Handle stream),                 \
      (pointer, stream))                                                                           \
  ROW(cuMemAddressReserve, 10020, none,                                                            \
      (Handle* pointer, Size length, Size alignment_, Handle hint_, Flags64 flags_),               \
      (pointer, length, alignment_, hint_, flags_))                                                \
  ROW(cuMemCreate, 10020, create_physical,                                                         \
      (Handle* handle, Size bytes, const void* config_, Flags64 flags_),                           \
      (handle, bytes, config_, flags_))                                                            \
  ROW(cuMemRetainAllocationHandle, 11000, retain_physical, (Handle* handle, Handle pointer),       \
      (handle, pointer))                                                                           \
  ROW(cuMemRelease, 10020, release_physical, (Handle handle), (handle))                            \
  ROW(cuMemMap, 10020, map,                                                                        \
      (Handle pointer, Size bytes, Size offset_, Handle handle, Flags64 flags_),                   \
      (pointer, bytes, offset_, handle, flags_))                                                   \
  ROW(cuMemSetAccess, 10020, none, (Handle pointer, Size bytes, const void* access_, Size count_), \
      (pointer, bytes, access_, count_))                                                           \
  ROW(cuMemUnmap, 10020, unmap, (Handle pointer, Size bytes), (pointer, bytes))                    \
  CUTRIAGE_PTDS(ROW, cuMemcpy, 4000, copy, (Handle to, Handle from, Size bytes),                   \
      (to, from, bytes))                                                                           \
  CUTRIAGE_PTSZ(ROW, cuMemcpyAsync, 4000, copy,                                                    \
      (Handle to, Handle from, Size bytes, Handle stream), (to, from, bytes, stream))              \
  CUTRIAGE_PTDS(ROW, cuMemcpyHtoD_v2, 3020, upload, (Handle to, const void* from, Size bytes),     \
      (to, from, bytes))                                                                           \
  CUTRIAGE_PTSZ(ROW, cuMemcpyHtoDAsync_v2, 3020, upload,                                           \
      (Handle to, const void* from, Size bytes, Handle stream), (to, from, bytes, stream))         \
  CUTRIAGE_PTDS(ROW, cuMemcpyDtoH_v2, 3020, wait_for_stream, (Handle to, Handle from, Size bytes), \
      (to, from, bytes))                                                                           \
  CUTRIAGE_PTSZ(ROW, cuMemcpyDtoHAsync_v2, 3020, copy,                                             \
      (Handle to, Handle from, Size bytes, Handle stream), (to, from, bytes, stream))              \
  CUTRIAGE_PTDS(ROW, cuMemcpyDtoD_v2, 3020, copy, (Handle to, Handle from, Size bytes),            \
      (to, from, bytes))                                                                           \
  CUTRIAGE_PTSZ(ROW, cuMemcpyDtoDAsync_v2, 3020, copy,                                             \
      (Handle to, Handle from, Size bytes, Handle stream), (to, from, bytes, stream))              \
  CUTRIAGE_PTDS(ROW, cuMemcpyPeer, 4000, copy,                                                     \
      (Handle to, Handle to_context, Handle from, Handle from_context, Size bytes),                \
      (to, to_context, from, from_context, bytes))                                                 \
  CUTRIAGE_PTSZ(ROW, cuMemcpyPeerAsync, 4000, copy,                                                \
      (Handle to, Handle to_context, Handle from, Handle from_context, Size bytes, Handle stream), \
      (to, to_context, from, from_context, bytes, stream))                                         \
  CUTRIAGE_PTDS(ROW, cuMemcpy2D_v2, 3020, copy, (const void* description), (description))          \
  CUTRIAGE_PTDS(ROW, cuMemcpy2DUnaligned_v2, 3020, copy, (const void* description), (description)) \
  CUTRIAGE_PTSZ(ROW, cuMemcpy2DAsync_v2, 3020, copy, (const void* description, Handle stream),     \
      (description, stream))                                                                       \
  CUTRIAGE_PTDS(ROW, cuMemcpy3D_v2, 3020, copy, (const void* description), (description))          \
  CUTRIAGE_PTSZ(ROW, cuMemcpy3DAsync_v2, 3020, copy, (const void* description, Handle stream),     \
      (description, stream))                                                                       \
  CUTRIAGE_PTDS(ROW, cuMemsetD8_v2, 3020, copy, (Handle to, unsigned char value, Size bytes),      \
      (to, value, bytes))                                                                          \
  CUTRIAGE_PTSZ(ROW, cuMemsetD8Async, 3020, copy,                                                  \
      (Handle to, unsigned char value, Size bytes, Handle stream), (to, value, bytes, stream))     \
  ROW(cuModuleGetFunction, 2000, name_kernel, (Handle* kernel, Handle module, const char* name_),  \
      (kernel, module, name_))                                                                     \
  ROW(cuLibraryGetKernel, 12000, name_kernel, (Handle* kernel, Handle library, const char* name_), \
      (kernel, library, name_))                                                                    \
  ROW(cuKernelGetFunction, 12000, alias_kernel, (Handle* kernel, Handle original),                 \
      (kernel, original))                                                                          \
  ROW(cuLibraryEnumerateKernels, 12040, list_kernels,                                              \
      (Handle* kernel_, unsigned size, Handle original), (kernel_, size, original))                \
  ROW(cuModuleEnumerateFunctions, 12040, list_functions,                                           \
      (Handle* kernel_, unsigned size, Handle original), (kernel_, size, original))                \
  CUTRIAGE_PTSZ(ROW, cuLaunchKernel, 4000, launch,                                                 \
      (Handle kernel, unsigned grid_x_, unsigned grid_y_, unsigned grid_z_, unsigned block_x_,     \
       unsigned block_y_, unsigned block_z_, unsigned shared_, Handle stream, void** arguments_,   \
       void** extra_),                                                                             \
      (kernel, grid_x_, grid_y_, grid_z_, block_x_, block_y_, block_z_, shared_, stream,           \
       arguments_, extra_))                                                                        \
  CUTRIAGE_PTSZ(ROW, cuLaunchCooperativeKernel, 9000, launch,                                      \
      (Handle kernel, unsigned grid_x_, unsigned grid_y_, unsigned grid_z_, unsigned block_x_,     \
       unsigned block_y_, unsigned block_z_, unsigned shared_, Handle stream, void** arguments_),  \
      (kernel, grid_x_, grid_y_, grid_z_, block_x_, block_y_, block_z_, shared_, stream,           \
       arguments_))                                                                                \
  CUTRIAGE_PTSZ(ROW, cuLaunchKernelEx, 11060, launch,                                              \
      (const void* config_, Handle kernel, void** arguments_, void** extra_),                      \
      (config_, kernel, arguments_, extra_))                                                       \
  ROW(cuGraphInstantiate, 10000, fill_graph,                                                       \
      (Handle* graph, Handle original, void* bad_node_, char* log_, Size room_),                   \
      (graph, original, bad_node_, log_, room_))                                                   \
  ROW(cuGraphInstantiate_v2, 11000, fill_graph,                                                    \
      (Handle* graph, Handle original, void* bad_node_, char* log_, Size room_),                   \
      (graph, original, bad_node_, log_, room_))                                                   \
  ROW(cuGraphInstantiateWithFlags, 11040, fill_graph,                                              \
      (Handle* graph, Handle original, Flags64 flags), (graph, original, flags))                   \
  CUTRIAGE_PTSZ(ROW, cuGraphInstantiateWithParams, 12000, fill_graph,                              \
      (Handle* graph, Handle original, void* options_), (graph, original, options_))               \
  ROW(cuGraphExecUpdate, 10020, fill_graph,                                                        \
      (Handle graph, Handle original, void* bad_node_, void* outcome_),                            \
      (graph, original, bad_node_, outcome_))                                                      \
  ROW(cuGraphExecUpdate_v2, 12000, fill_graph, (Handle graph, Handle original, void* outcome_),    \
      (graph, original, outcome_))                                                                 \
  ROW(cuGraphExecKernelNodeSetParams, 10010, set_kernel_node,                                      \
      (Handle graph, Handle node, const void* config_), (graph, node, config_))                    \
  ROW(cuGraphExecKernelNodeSetParams_v2, 12000, set_kernel_node,                                   \
      (Handle graph, Handle node, const void* config_), (graph, node, config_))                    \
  ROW(cuGraphExecChildGraphNodeSetParams, 11010, set_child_node,                                   \
      (Handle graph, Handle node, Handle original), (graph, node, original))                       \
  ROW(cuGraphExecNodeSetParams, 12020, set_node, (Handle graph, Handle node, void* config_),       \
      (graph, node, config_))                                                                      \
  ROW(cuGraphExecDestroy, 10000, drop_graph, (Handle graph), (graph))                              \
  CUTRIAGE_PTSZ(ROW, cuStreamWaitEvent, 3020, follow_event,                                        \
      (Handle stream, Handle event, unsigned flags), (stream, event, flags))                       \
  CUTRIAGE_PTSZ(ROW, cuGraphLaunch, 10000, launch, (Handle graph, Handle stream), (graph, stream)) \
  CUTRIAGE_PTSZ(ROW, cuStreamBeginCapture_v2, 10010, begin_capture, (Handle stream, int mode_),    \
      (stream, mode_))                                                                             \
  CUTRIAGE_PTSZ(ROW, cuStreamBeginCaptureToGraph, 12030, begin_capture,                            \
      (Handle stream, Handle graph, void* nodes_, void* edges_, Size count_, int mode_),           \
      (stream, graph, nodes_, edges_, count_, mode_))                                              \
  CUTRIAGE_PTSZ(ROW, cuStreamEndCapture, 10000, end_capture, (Handle stream, Handle* graph),       \
      (stream, graph))                                                                             \
  ROW(cuCtxSynchronize, 2000, wait_for_device, (), ())                                             \
  ROW(cuCtxSynchronize_v2, 13000, wait_for_device, (Handle context), (context))                    \
  CUTRIAGE_PTSZ(ROW, cuStreamSynchronize, 2000, wait_for_stream, (Handle stream), (stream))        \
  CUTRIAGE_PTSZ(ROW, cuStreamQuery, 2000, poll_stream, (Handle stream), (stream))                  \
  CUTRIAGE_PTSZ(ROW, cuEventRecord, 2000, mark_event, (Handle event, Handle stream),               \
      (event, stream))                                                                             \
  CUTRIAGE_PTSZ(ROW, cuEventRecordWithFlags, 11010, mark_event,                                    \
      (Handle event, Handle stream, unsigned flags), (event, stream, flags))                       \
  ROW(cuEventSynchronize, 2000, wait_for_event, (Handle event), (event))                           \
  ROW(cuEventQuery, 2000, poll_event, (Handle event), (event))                                     \
  ROW(cuProfilerStart, 4000, start_range, (), ())                                                  \
  ROW(cuProfilerStop, 4000, stop_range, (), ())
// clang-format on

namespace cutriage::injector::cuda {

// A later version may give a name other parameters, so a request for one is left alone.
inline constexpr unsigned newest_driver_version = 13020;
inline constexpr unsigned first_per_thread_version = 7000;

}  // namespace cutriage::injector::cuda
