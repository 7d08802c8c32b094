// Loads an index, and then a data set in ever larger shards. Under a limit on memory, such as a
// container's, all that it prints at the end is "Killed".

#include <cstddef>
#include <cstdio>
#include <vector>

namespace {

constexpr std::size_t mib = std::size_t{1} << 20U;

[[gnu::noinline]] std::vector<long> load_index() {
  std::vector<long> index(20 * mib / sizeof(long), -1);
  return index;
}

[[gnu::noinline]] std::vector<float> load_shard(std::size_t bytes) {
  std::vector<float> shard(bytes / sizeof(float), 0.5F);
  return shard;
}

}  // namespace

int main() {
  const std::vector<long> index = load_index();
  std::vector<std::vector<float>> shards;
  for (std::size_t bytes = 32 * mib; bytes <= 256 * mib; bytes *= 2) {
    shards.push_back(load_shard(bytes));
    std::printf("loaded shard %zu of 4\n", shards.size());
    std::fflush(stdout);
  }
}
