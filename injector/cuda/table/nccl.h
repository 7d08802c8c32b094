// The wrapped functions of libnccl.
#pragma once

#include "injector/cuda/table/rows.h"

// NCCL 1 has a pointer where ncclAllGather now has its datatype, so a whole word is passed on.
// clang-format off
#define CUTRIAGE_NCCL_CALLS(ROW)                                                                   \
  ROW(ncclCommInitRank, 0, join, (Handle* communicator_, int size, UniqueId id, int rank),         \
      (communicator_, size, id, rank))                                                             \
  ROW(ncclCommInitRankConfig, 0, join,                                                             \
      (Handle* communicator_, int size, UniqueId id, int rank, void* config_),                     \
      (communicator_, size, id, rank, config_))                                                    \
  ROW(ncclCommInitRankScalable, 0, join,                                                           \
      (Handle* communicator_, int size, int rank, int count_, UniqueId* ids_, void* config_),      \
      (communicator_, size, rank, count_, ids_, config_))                                          \
  ROW(ncclCommInitAll, 0, join_all, (Handle* communicator_, int size, const int* devices_),        \
      (communicator_, size, devices_))                                                             \
  ROW(ncclCommSplit, 0, split,                                                                     \
      (Handle original, int color, int key, Handle* communicator_, void* config_),                 \
      (original, color, key, communicator_, config_))                                              \
  ROW(ncclCommShrink, 0, split,                                                                    \
      (Handle original, int* excluded_, int count_, Handle* communicator_, void* config_,          \
       int flags), (original, excluded_, count_, communicator_, config_, flags))                   \
  ROW(ncclCommDestroy, 0, leave, (Handle communicator), (communicator))                            \
  ROW(ncclCommAbort, 0, leave, (Handle communicator), (communicator))                              \
  ROW(ncclGroupEnd, 0, none, (), ())                                                               \
  ROW(ncclAllReduce, 0, collective,                                                                \
      (const void* from_, void* to_, Size elements, int datatype, int reduction,                   \
       Handle communicator, Handle stream),                                                        \
      (from_, to_, elements, datatype, reduction, communicator, stream))                           \
  ROW(ncclReduce, 0, collective,                                                                   \
      (const void* from_, void* to_, Size elements, int datatype, int reduction, int root,         \
       Handle communicator, Handle stream),                                                        \
      (from_, to_, elements, datatype, reduction, root, communicator, stream))                     \
  ROW(ncclReduceScatter, 0, collective,                                                            \
      (const void* from_, void* to_, Size elements, int datatype, int reduction,                   \
       Handle communicator, Handle stream),                                                        \
      (from_, to_, elements, datatype, reduction, communicator, stream))                           \
  ROW(ncclBcast, 0, collective,                                                                    \
      (void* to_, Size elements, int datatype, int root, Handle communicator, Handle stream),      \
      (to_, elements, datatype, root, communicator, stream))                                       \
  ROW(ncclAllGather, 0, collective,                                                                \
      (const void* from_, void* to_, Size elements, Size datatype_, Handle communicator,           \
       Handle stream), (from_, to_, elements, datatype_, communicator, stream))                    \
  ROW(ncclAlltoAll, 0, collective,                                                                 \
      (const void* from_, void* to_, Size elements, int datatype, Handle communicator,             \
       Handle stream), (from_, to_, elements, datatype, communicator, stream))                     \
  CUTRIAGE_ROOTED(ROW, ncclBroadcast)                                                              \
  CUTRIAGE_ROOTED(ROW, ncclGather)                                                                 \
  CUTRIAGE_ROOTED(ROW, ncclScatter)                                                                \
  ROW(ncclSend, 0, exchange,                                                                       \
      (const void* from_, Size elements, int datatype, int peer, Handle communicator,              \
       Handle stream), (from_, elements, datatype, peer, communicator, stream))                    \
  ROW(ncclRecv, 0, exchange,                                                                       \
      (void* to_, Size elements, int datatype, int peer, Handle communicator, Handle stream),      \
      (to_, elements, datatype, peer, communicator, stream))

#define CUTRIAGE_ROOTED(ROW, symbol)                                                               \
  ROW(symbol, 0, collective,                                                                       \
      (const void* from_, void* to_, Size elements, int datatype, int root, Handle communicator,   \
       Handle stream), (from_, to_, elements, datatype, root, communicator, stream))
// clang-format on
