// Keeps 4 GiB of batches in memory. Under `ulimit -v` it ends in std::bad_alloc.

#include <cstdio>
#include <memory>
#include <vector>

namespace dataset {

using Batch = std::unique_ptr<float[]>;

[[gnu::noinline]] void cache_batch(std::vector<Batch>& cache) {
  constexpr std::size_t batch_size = std::size_t{16} << 20U;
  cache.push_back(std::make_unique_for_overwrite<float[]>(batch_size));
}

}  // namespace dataset

int main() {
  std::vector<dataset::Batch> cache;
  while (cache.size() < 64) dataset::cache_batch(cache);
  std::printf("cached %zu batches\n", cache.size());
}
