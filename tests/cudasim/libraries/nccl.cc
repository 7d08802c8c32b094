// A simulated NCCL. As in the real one, a collective is only queued, and its stream gets no further
// until every member has reached the same one. Collectives of up to 64 KiB a rank move their data,
// since frameworks use those to agree on shapes and objects. Larger ones move nothing.

#include <cuda.h>
#include <nccl.h>
#include <sched.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <string>

#include "libraries/communicator.h"
#include "libraries/handle.h"

using cudasim::Communicator;

namespace {

constexpr int version = 23203;

enum Operation : std::uint8_t {
  join,
  split,
  all_reduce,
  all_gather,
  broadcast,
  reduce_scatter,
  reduce
};
constexpr std::array operation_names{
    "", "", "AllReduce", "AllGather", "Broadcast", "ReduceScatter", "Reduce"};

struct Collective {
  Operation operation;
  const void* from;
  void* to;
  std::size_t count;
  ncclDataType_t type;
  Communicator* group;
  ncclRedOp_t reduction = ncclSum;
  int root = 0;
  bool repeats = false;  // in a graph
};

Communicator* group_of(ncclComm_t communicator) {
  return reinterpret_cast<Communicator*>(communicator);
}

std::size_t size_of(ncclDataType_t type) {
  return std::array<std::size_t, 12>{1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1}.at(type);
}

template <typename T>
void combine(const Collective& call, std::size_t first) {
  for (std::size_t i = 0; i < call.count; ++i) {
    const auto of = [&](int rank) {
      return reinterpret_cast<const T*>(call.group->data_of(rank))[first + i];
    };
    T result = of(0);
    for (int rank = 1; rank < call.group->size(); ++rank) {
      result = call.reduction == ncclMax   ? std::max(result, of(rank))
               : call.reduction == ncclMin ? std::min(result, of(rank))
                                           : static_cast<T>(result + of(rank));
    }
    static_cast<T*>(call.to)[i] = call.reduction == ncclAvg
                                      ? static_cast<T>(result / static_cast<T>(call.group->size()))
                                      : result;
  }
}

void combine(const Collective& call) {
  const std::size_t first = call.operation == reduce_scatter ? call.count * call.group->rank() : 0;
  if (call.type == ncclFloat32) return combine<float>(call, first);
  if (call.type == ncclFloat64) return combine<double>(call, first);
  if (call.type == ncclInt32) return combine<std::int32_t>(call, first);
  if (call.type == ncclInt64) return combine<std::int64_t>(call, first);
  if (call.type == ncclUint8) combine<std::uint8_t>(call, first);
}

void run(const Collective& call) {
  Communicator& group = *call.group;
  const std::size_t bytes = call.count * size_of(call.type);
  const std::size_t sent = call.operation == reduce_scatter ? bytes * group.size() : bytes;
  const bool moves = sent <= Communicator::most_data;
  const bool sends = moves && (call.operation != broadcast || call.root == group.rank());
  if (!group.meet(call.count << 8U | call.operation,
                  {static_cast<const char*>(call.from), sends ? sent : 0}) ||
      !moves)
    return;
  if (call.operation == broadcast) {
    std::memcpy(call.to, group.data_of(call.root), bytes);
  } else if (call.operation == all_gather) {
    for (int rank = 0; rank < group.size(); ++rank)
      std::memcpy(static_cast<char*>(call.to) + (rank * bytes), group.data_of(rank), bytes);
  } else if (call.operation != reduce || call.root == group.rank()) {
    combine(call);
  }
}

ncclResult_t enqueue(Collective call, cudaStream_t stream) {
  if (call.group == nullptr || call.root < 0 || call.root >= call.group->size())
    return ncclInvalidArgument;
  CUstreamCaptureStatus capture{};
  cuStreamIsCapturing(stream, &capture);
  call.repeats = capture != CU_STREAM_CAPTURE_STATUS_NONE;
  const auto run_queued = [](void* argument) {
    const auto* queued = static_cast<Collective*>(argument);
    run(*queued);
    if (!queued->repeats) delete queued;
  };
  const bool launched =
      cudasim::launch(std::string("ncclDevKernel_") + operation_names.at(call.operation), stream) &&
      cuLaunchHostFunc(stream, run_queued, new Collective(call)) == CUDA_SUCCESS;
  return launched ? ncclSuccess : ncclUnhandledCudaError;
}

ncclResult_t open_communicator(ncclComm_t* made, const std::string& name, int size, int rank) {
  if (rank < 0 || rank >= size) return ncclInvalidArgument;
  Communicator* group = Communicator::open(name, size, rank);
  if (group == nullptr) return ncclSystemError;
  group->meet(join);
  *made = reinterpret_cast<ncclComm_t>(group);
  return ncclSuccess;
}

}  // namespace

ncclResult_t ncclGetVersion(int* number) {
  *number = version;
  return ncclSuccess;
}

const char* ncclGetErrorString(ncclResult_t result) {
  return std::array{"no error",
                    "unhandled cuda error (run with NCCL_DEBUG=INFO for details)",
                    "unhandled system error (run with NCCL_DEBUG=INFO for details)",
                    "internal error - please report this issue to the NCCL developers",
                    "invalid argument (run with NCCL_DEBUG=WARN for details)",
                    "invalid usage (run with NCCL_DEBUG=WARN for details)"}
      .at(result);
}

const char* ncclGetLastError(ncclComm_t /*communicator*/) { return ""; }

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  *id = {};
  std::to_string(std::random_device()()).copy(id->internal, sizeof(id->internal) - 1);
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t* communicator, int size, ncclUniqueId id, int rank) {
  return open_communicator(communicator, id.internal, size, rank);
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t* communicator, int size, ncclUniqueId id, int rank,
                                    ncclConfig_t* /*config*/) {
  return open_communicator(communicator, id.internal, size, rank);
}

// One thread queues the collectives of all these members, so they neither wait for each other nor
// move data.
ncclResult_t ncclCommInitAll(ncclComm_t* communicators, int size, const int* /*devices*/) {
  for (int rank = 0; rank < size; ++rank)
    communicators[rank] = reinterpret_cast<ncclComm_t>(Communicator::in_one_process(size, rank));
  return ncclSuccess;
}

// Members keep their order, whatever their keys.
ncclResult_t ncclCommSplit(ncclComm_t original, int color, int /*key*/, ncclComm_t* communicator,
                           ncclConfig_t* /*config*/) {
  Communicator& group = *group_of(original);
  // The communicator's own collectives come first, and they run as the driver's host functions.
  std::atomic<bool> is_idle = false;
  cuLaunchHostFunc(
      nullptr, [](void* flag) { *static_cast<std::atomic<bool>*>(flag) = true; }, &is_idle);
  while (!is_idle) sched_yield();
  group.meet(split, {reinterpret_cast<const char*>(&color), sizeof(color)});
  const auto alike_before = [&](int end) {
    int count = 0;
    for (int rank = 0; rank < end; ++rank)
      count += std::memcmp(group.data_of(rank), &color, sizeof(color)) == 0 ? 1 : 0;
    return count;
  };
  *communicator = nullptr;
  if (color < 0) return ncclSuccess;
  return open_communicator(communicator, group.fresh_name() + "-" + std::to_string(color),
                           alike_before(group.size()), alike_before(group.rank()));
}

ncclResult_t ncclCommCount(ncclComm_t communicator, int* size) {
  *size = group_of(communicator)->size();
  return ncclSuccess;
}

ncclResult_t ncclCommUserRank(ncclComm_t communicator, int* rank) {
  *rank = group_of(communicator)->rank();
  return ncclSuccess;
}

// Its collectives may still be queued, so the communicator stays.
ncclResult_t ncclCommAbort(ncclComm_t communicator) {
  group_of(communicator)->abort();
  return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t communicator) {
  delete group_of(communicator);
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* from, void* to, std::size_t count, ncclDataType_t type,
                           ncclRedOp_t reduction, ncclComm_t communicator, cudaStream_t stream) {
  return enqueue({all_reduce, from, to, count, type, group_of(communicator), reduction}, stream);
}

ncclResult_t ncclReduce(const void* from, void* to, std::size_t count, ncclDataType_t type,
                        ncclRedOp_t reduction, int root, ncclComm_t communicator,
                        cudaStream_t stream) {
  return enqueue({reduce, from, to, count, type, group_of(communicator), reduction, root}, stream);
}

ncclResult_t ncclReduceScatter(const void* from, void* to, std::size_t count, ncclDataType_t type,
                               ncclRedOp_t reduction, ncclComm_t communicator,
                               cudaStream_t stream) {
  return enqueue({reduce_scatter, from, to, count, type, group_of(communicator), reduction},
                 stream);
}

ncclResult_t ncclAllGather(const void* from, void* to, std::size_t count, ncclDataType_t type,
                           ncclComm_t communicator, cudaStream_t stream) {
  return enqueue({all_gather, from, to, count, type, group_of(communicator)}, stream);
}

ncclResult_t ncclBroadcast(const void* from, void* to, std::size_t count, ncclDataType_t type,
                           int root, ncclComm_t communicator, cudaStream_t stream) {
  return enqueue({broadcast, from, to, count, type, group_of(communicator), ncclSum, root}, stream);
}

// Through the exported function, which a hook must not count twice.
ncclResult_t ncclBcast(void* buffer, std::size_t count, ncclDataType_t type, int root,
                       ncclComm_t communicator, cudaStream_t stream) {
  return ncclBroadcast(buffer, buffer, count, type, root, communicator, stream);
}

ncclResult_t ncclAllReduceConfig(const void* from, void* to, std::size_t count, ncclDataType_t type,
                                 ncclRedOp_t reduction, ncclComm_t communicator,
                                 cudaStream_t stream, const ncclCollConfig_t* /*config*/) {
  return ncclAllReduce(from, to, count, type, reduction, communicator, stream);
}

ncclResult_t ncclReduceConfig(const void* from, void* to, std::size_t count, ncclDataType_t type,
                              ncclRedOp_t reduction, int root, ncclComm_t communicator,
                              cudaStream_t stream, const ncclCollConfig_t* /*config*/) {
  return ncclReduce(from, to, count, type, reduction, root, communicator, stream);
}

ncclResult_t ncclReduceScatterConfig(const void* from, void* to, std::size_t count,
                                     ncclDataType_t type, ncclRedOp_t reduction,
                                     ncclComm_t communicator, cudaStream_t stream,
                                     const ncclCollConfig_t* /*config*/) {
  return ncclReduceScatter(from, to, count, type, reduction, communicator, stream);
}

ncclResult_t ncclAllGatherConfig(const void* from, void* to, std::size_t count, ncclDataType_t type,
                                 ncclComm_t communicator, cudaStream_t stream,
                                 const ncclCollConfig_t* /*config*/) {
  return ncclAllGather(from, to, count, type, communicator, stream);
}

ncclResult_t ncclBroadcastConfig(const void* from, void* to, std::size_t count, ncclDataType_t type,
                                 int root, ncclComm_t communicator, cudaStream_t stream,
                                 const ncclCollConfig_t* /*config*/) {
  return ncclBroadcast(from, to, count, type, root, communicator, stream);
}
