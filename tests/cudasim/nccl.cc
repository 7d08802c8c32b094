// A simulated NCCL, which moves no data. As in the real one, a collective is only queued, and a
// wait for its stream spins until every member has reached the same one. Members meet in a file in
// CUDASIM_STATE.

#include <cuda.h>
#include <fcntl.h>
#include <nccl.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <random>
#include <span>
#include <string>

#include "machine.h"

namespace {

struct Member {
  std::atomic<std::uint64_t> reached;
  std::array<std::atomic<std::uint64_t>, 2> calls;  // no member gets two ahead of another
  std::array<std::atomic<int>, 2> colors;
};
using Members = std::array<Member, 64>;

enum Operation : std::uint8_t { join = 1, split, all_reduce, all_gather, broadcast };

}  // namespace

struct ncclComm {  // NOLINT(readability-identifier-naming)
  std::string name;
  std::span<Member> members;
  int rank;
  CUdeviceptr buffers = 0;
};

namespace {

// Returns the number of the call.
std::uint64_t meet(ncclComm& communicator, std::uint64_t call, int color = 0) {
  Member& own = communicator.members[communicator.rank];
  const std::uint64_t number = own.reached + 1;
  own.calls.at(number % 2) = call;
  own.colors.at(number % 2) = color;
  own.reached = number;
  for (const Member& other : communicator.members) {
    while (other.reached < number || other.calls.at(number % 2) != call) sched_yield();
  }
  return number;
}

ncclResult_t open_communicator(ncclComm_t* made, const std::string& name, int size, int rank) {
  if (rank < 0 || rank >= size || size > int{std::tuple_size_v<Members>})
    return ncclInvalidArgument;
  const std::string path = cudasim::setting("CUDASIM_STATE", ".") + "/nccl-" + name;
  const int file = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  void* shared = ftruncate(file, sizeof(Members)) != 0
                     ? MAP_FAILED
                     : mmap(nullptr, sizeof(Members), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (shared == MAP_FAILED) return ncclSystemError;
  *made = new ncclComm{name, std::span(static_cast<Member*>(shared), size), rank};
  cuMemAlloc_v2(&(*made)->buffers, std::size_t{4} << 20U);
  meet(**made, join);
  return ncclSuccess;
}

ncclResult_t enqueue(Operation operation, std::size_t count, ncclComm_t communicator,
                     cudaStream_t stream) {
  if (communicator == nullptr) return ncclInvalidArgument;
  using Queued = std::pair<ncclComm_t, std::uint64_t>;
  const auto run = [](void* argument) {
    const auto* queued = static_cast<Queued*>(argument);
    meet(*queued->first, queued->second);
    delete queued;
  };
  cuLaunchHostFunc(stream, run, new Queued(communicator, (count << 8U) | operation));
  return ncclSuccess;
}

}  // namespace

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  *id = {};
  std::to_string(std::random_device()()).copy(id->internal, sizeof(id->internal) - 1);
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t* communicator, int size, ncclUniqueId id, int rank) {
  return open_communicator(communicator, id.internal, size, rank);
}

// Members keep their order, whatever their keys.
ncclResult_t ncclCommSplit(ncclComm_t original, int color, int /*key*/, ncclComm_t* communicator,
                           ncclConfig_t* /*config*/) {
  const std::uint64_t number = meet(*original, split, color);
  const auto count = [&](std::span<Member> members) {
    return static_cast<int>(std::ranges::count_if(
        members, [&](const Member& each) { return each.colors.at(number % 2) == color; }));
  };
  const std::string name =
      original->name + "-" + std::to_string(number) + "-" + std::to_string(color);
  return open_communicator(communicator, name, count(original->members),
                           count(original->members.first(original->rank)));
}

ncclResult_t ncclCommDestroy(ncclComm_t communicator) {
  cuMemFree_v2(communicator->buffers);
  munmap(communicator->members.data(), sizeof(Members));
  delete communicator;
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* /*from*/, void* /*to*/, std::size_t count,
                           ncclDataType_t /*type*/, ncclRedOp_t /*reduction*/,
                           ncclComm_t communicator, cudaStream_t stream) {
  return enqueue(all_reduce, count, communicator, stream);
}

ncclResult_t ncclAllGather(const void* /*from*/, void* /*to*/, std::size_t count,
                           ncclDataType_t /*type*/, ncclComm_t communicator, cudaStream_t stream) {
  return enqueue(all_gather, count, communicator, stream);
}

ncclResult_t ncclBroadcast(const void* /*from*/, void* /*to*/, std::size_t count,
                           ncclDataType_t /*type*/, int root, ncclComm_t communicator,
                           cudaStream_t stream) {
  if (root < 0 || root >= std::ssize(communicator->members)) return ncclInvalidArgument;
  return enqueue(broadcast, count, communicator, stream);
}

// Through the exported function, which a hook must not count twice.
ncclResult_t ncclBcast(void* buffer, std::size_t count, ncclDataType_t type, int root,
                       ncclComm_t communicator, cudaStream_t stream) {
  return ncclBroadcast(buffer, buffer, count, type, root, communicator, stream);
}
