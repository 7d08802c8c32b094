// The part of NCCL's public API that programs of ours call.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

// NOLINTBEGIN(readability-identifier-naming,modernize-avoid-c-arrays)
enum ncclResult_t : unsigned { ncclSuccess = 0, ncclSystemError = 2, ncclInvalidArgument = 4 };
enum ncclDataType_t : unsigned { ncclInt8 = 0, ncclFloat16 = 6, ncclFloat32 = 7 };
enum ncclRedOp_t : unsigned { ncclSum = 0 };
using ncclComm_t = struct ncclComm*;
struct ncclConfig_t;
struct ncclUniqueId {
  char internal[128];
};

extern "C" {
ncclResult_t ncclGetUniqueId(ncclUniqueId* id);
ncclResult_t ncclCommInitRank(ncclComm_t* communicator, int size, ncclUniqueId id, int rank);
ncclResult_t ncclCommSplit(ncclComm_t original, int color, int key, ncclComm_t* communicator,
                           ncclConfig_t* config);
ncclResult_t ncclCommDestroy(ncclComm_t communicator);
ncclResult_t ncclAllReduce(const void* from, void* to, std::size_t count, ncclDataType_t type,
                           ncclRedOp_t reduction, ncclComm_t communicator, cudaStream_t stream);
ncclResult_t ncclAllGather(const void* from, void* to, std::size_t count, ncclDataType_t type,
                           ncclComm_t communicator, cudaStream_t stream);
ncclResult_t ncclBroadcast(const void* from, void* to, std::size_t count, ncclDataType_t type,
                           int root, ncclComm_t communicator, cudaStream_t stream);
ncclResult_t ncclBcast(void* buffer, std::size_t count, ncclDataType_t type, int root,
                       ncclComm_t communicator, cudaStream_t stream);
}
// NOLINTEND(readability-identifier-naming,modernize-avoid-c-arrays)
