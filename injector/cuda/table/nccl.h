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
  ROW(ncclBcast, 0, collective,                                                                    \
      (void* to_, Size elements, int datatype, int root, Handle communicator, Handle stream),      \
      (to_, elements, datatype, root, communicator, stream))                                       \
  CUTRIAGE_COLLECTIVE(ROW, ncclAllReduce, (int datatype, int reduction), (datatype, reduction))    \
  CUTRIAGE_COLLECTIVE(ROW, ncclReduce, (int datatype, int reduction, int root),                    \
                      (datatype, reduction, root))                                                 \
  CUTRIAGE_COLLECTIVE(ROW, ncclReduceScatter, (int datatype, int reduction), (datatype, reduction))\
  CUTRIAGE_COLLECTIVE(ROW, ncclAllGather, (Size datatype_), (datatype_))                           \
  CUTRIAGE_COLLECTIVE(ROW, ncclAlltoAll, (int datatype), (datatype))                               \
  CUTRIAGE_COLLECTIVE(ROW, ncclBroadcast, (int datatype, int root), (datatype, root))              \
  CUTRIAGE_COLLECTIVE(ROW, ncclGather, (int datatype, int root), (datatype, root))                 \
  CUTRIAGE_COLLECTIVE(ROW, ncclScatter, (int datatype, int root), (datatype, root))                \
  ROW(ncclSend, 0, exchange,                                                                       \
      (const void* from_, Size elements, int datatype, int peer, Handle communicator,              \
       Handle stream), (from_, elements, datatype, peer, communicator, stream))                    \
  ROW(ncclRecv, 0, exchange,                                                                       \
      (void* to_, Size elements, int datatype, int peer, Handle communicator, Handle stream),      \
      (to_, elements, datatype, peer, communicator, stream))

// A collective, and its variant that takes an ncclCollConfig_t. The lists are the part that differs
// from one collective to another.
#define CUTRIAGE_COLLECTIVE(ROW, symbol, parameters, arguments)                                    \
  CUTRIAGE_EXPANDED(ROW, symbol, 0, collective,                                                    \
      (const void* from_, void* to_, Size elements, CUTRIAGE_ITEMS parameters,                     \
       Handle communicator, Handle stream),                                                        \
      (from_, to_, elements, CUTRIAGE_ITEMS arguments, communicator, stream))                      \
  CUTRIAGE_EXPANDED(ROW, symbol##Config, 0, collective,                                            \
      (const void* from_, void* to_, Size elements, CUTRIAGE_ITEMS parameters,                     \
       Handle communicator, Handle stream, const void* config_),                                   \
      (from_, to_, elements, CUTRIAGE_ITEMS arguments, communicator, stream, config_))
#define CUTRIAGE_EXPANDED(ROW, ...) ROW(__VA_ARGS__)
#define CUTRIAGE_ITEMS(...) __VA_ARGS__
// clang-format on
