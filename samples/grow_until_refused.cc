// Makes room for 4 GiB of batches. Under `ulimit -v` it ends in std::bad_alloc.

#include <cstdio>
#include <vector>

namespace dataset {

using Batch = std::vector<float>;

[[gnu::noinline]] void cache_batch(std::vector<Batch>& cache) {
  constexpr std::size_t batch_size = std::size_t{16} << 20U;
  cache.emplace_back().reserve(batch_size);
}

}  // namespace dataset

int main() {
  std::vector<dataset::Batch> cache;
  while (cache.size() < 64) dataset::cache_batch(cache);
  std::printf("cached %zu batches\n", cache.size());
}
