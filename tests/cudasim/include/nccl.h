// The part of NCCL's public API that the simulator has.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

// NOLINTBEGIN(readability-identifier-naming,modernize-avoid-c-arrays)
enum ncclResult_t : unsigned {
  ncclSuccess = 0,
  ncclUnhandledCudaError = 1,
  ncclSystemError = 2,
  ncclInvalidArgument = 4
};
enum ncclDataType_t : unsigned {
  ncclUint8 = 1,
  ncclInt32 = 2,
  ncclInt64 = 4,
  ncclFloat32 = 7,
  ncclFloat64 = 8
};
enum ncclRedOp_t : unsigned { ncclSum = 0, ncclMax = 2, ncclMin = 3, ncclAvg = 4 };
using ncclComm_t = struct ncclComm*;
struct ncclConfig_t;
struct ncclCollConfig_t;
struct ncclUniqueId {
  char internal[128];
};

extern "C" {
ncclResult_t ncclGetVersion(int* number);
const char* ncclGetErrorString(ncclResult_t result);
const char* ncclGetLastError(ncclComm_t communicator);
ncclResult_t ncclGetUniqueId(ncclUniqueId* id);
ncclResult_t ncclCommInitRank(ncclComm_t* communicator, int size, ncclUniqueId id, int rank);
ncclResult_t ncclCommSplit(ncclComm_t original, int color, int key, ncclComm_t* communicator,
                           ncclConfig_t* config);
ncclResult_t ncclCommInitRankConfig(ncclComm_t* communicator, int size, ncclUniqueId id, int rank,
                                    ncclConfig_t* config);
ncclResult_t ncclCommInitAll(ncclComm_t* communicators, int size, const int* devices);
ncclResult_t ncclCommCount(ncclComm_t communicator, int* size);
ncclResult_t ncclCommUserRank(ncclComm_t communicator, int* rank);
ncclResult_t ncclCommAbort(ncclComm_t communicator);
ncclResult_t ncclCommDestroy(ncclComm_t communicator);
ncclResult_t ncclAllReduce(const void* from, void* to, std::size_t count, ncclDataType_t type,
                           ncclRedOp_t reduction, ncclComm_t communicator, cudaStream_t stream);
ncclResult_t ncclReduce(const void* from, void* to, std::size_t count, ncclDataType_t type,
                        ncclRedOp_t reduction, int root, ncclComm_t communicator,
                        cudaStream_t stream);
ncclResult_t ncclReduceScatter(const void* from, void* to, std::size_t count, ncclDataType_t type,
                               ncclRedOp_t reduction, ncclComm_t communicator, cudaStream_t stream);
ncclResult_t ncclAllGather(const void* from, void* to, std::size_t count, ncclDataType_t type,
                           ncclComm_t communicator, cudaStream_t stream);
ncclResult_t ncclBroadcast(const void* from, void* to, std::size_t count, ncclDataType_t type,
                           int root, ncclComm_t communicator, cudaStream_t stream);
ncclResult_t ncclBcast(void* buffer, std::size_t count, ncclDataType_t type, int root,
                       ncclComm_t communicator, cudaStream_t stream);
ncclResult_t ncclAllReduceConfig(const void* from, void* to, std::size_t count, ncclDataType_t type,
                                 ncclRedOp_t reduction, ncclComm_t communicator,
                                 cudaStream_t stream, const ncclCollConfig_t* config);
ncclResult_t ncclReduceConfig(const void* from, void* to, std::size_t count, ncclDataType_t type,
                              ncclRedOp_t reduction, int root, ncclComm_t communicator,
                              cudaStream_t stream, const ncclCollConfig_t* config);
ncclResult_t ncclReduceScatterConfig(const void* from, void* to, std::size_t count,
                                     ncclDataType_t type, ncclRedOp_t reduction,
                                     ncclComm_t communicator, cudaStream_t stream,
                                     const ncclCollConfig_t* config);
ncclResult_t ncclAllGatherConfig(const void* from, void* to, std::size_t count, ncclDataType_t type,
                                 ncclComm_t communicator, cudaStream_t stream,
                                 const ncclCollConfig_t* config);
ncclResult_t ncclBroadcastConfig(const void* from, void* to, std::size_t count, ncclDataType_t type,
                                 int root, ncclComm_t communicator, cudaStream_t stream,
                                 const ncclCollConfig_t* config);
}
// NOLINTEND(readability-identifier-naming,modernize-avoid-c-arrays)
