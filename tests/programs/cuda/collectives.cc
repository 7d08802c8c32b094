// collectives MISTAKE RANK: one rank of a training job on NCCL, in which RANK makes that mistake in
// the third step. Its own rank is in $RANK, of $WORLD_SIZE.

#include <nccl.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

namespace {

constexpr std::size_t elements = 1024;

int number_in(const char* variable) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::stoi(text) : 0;
}

ncclUniqueId agree_on_id(int rank) {
  ncclUniqueId id{};
  if (rank == 0) {
    ncclGetUniqueId(&id);
    std::ofstream("id.part").write(id.internal, sizeof(id));
    std::filesystem::rename("id.part", "id");
  }
  while (!std::ifstream("id").read(id.internal, sizeof(id))) usleep(10'000);
  return id;
}

[[gnu::noinline]] void load_batch(bool stalls) {
  while (stalls) pause();  // NOLINT(bugprone-infinite-loop)
}

void reduce(void* buffer, ncclComm_t communicator, std::size_t count = elements) {
  ncclAllReduce(buffer, buffer, count, ncclFloat32, ncclSum, communicator, nullptr);
}

// First within a pair of ranks, and then among all.
[[gnu::noinline]] void step(const std::string& mistake, void* buffer, ncclComm_t pair,
                            ncclComm_t world) {
  load_batch(mistake == "stall");
  if (mistake == "order") reduce(buffer, world);
  if (mistake == "order") cudaStreamSynchronize(nullptr);
  reduce(buffer, pair);
  cudaStreamSynchronize(nullptr);
  if (mistake == "gather") ncclAllGather(buffer, buffer, elements, ncclFloat32, world, nullptr);
  if (mistake == "configured")
    ncclBroadcastConfig(buffer, buffer, elements, ncclFloat32, 0, world, nullptr, nullptr);
  if (mistake == "refused") ncclBcast(buffer, elements, ncclFloat32, -1, world, nullptr);
  reduce(buffer, world, mistake == "size" ? elements / 2 : elements);
  cudaStreamSynchronize(nullptr);
}

}  // namespace

int main(int /*count*/, char** arguments) {
  const int rank = number_in("RANK");
  const std::string mistake = rank == std::stoi(arguments[2]) ? arguments[1] : "";
  void* buffer = nullptr;
  cudaMalloc(&buffer, elements * sizeof(float));
  const ncclUniqueId id = agree_on_id(rank);
  load_batch(mistake == "late");
  ncclComm_t world = nullptr;
  ncclComm_t pair = nullptr;
  if (ncclCommInitRank(&world, number_in("WORLD_SIZE"), id, rank) != ncclSuccess ||
      ncclCommSplit(world, rank / 2, rank, &pair, nullptr) != ncclSuccess) {
    return 1;
  }
  ncclBcast(buffer, elements, ncclFloat32, 0, world, nullptr);
  for (int number = 1; number <= 3; ++number) {
    if (number == 3 && mistake == "exit") return 0;
    step(number == 3 ? mistake : "", buffer, pair, world);
  }
  if (mistake == "extra") reduce(buffer, world);
  cudaStreamSynchronize(nullptr);
  ncclCommDestroy(pair);
  ncclCommDestroy(world);
}
