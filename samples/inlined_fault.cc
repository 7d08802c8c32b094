// Loader threads sum the weights of their shards. One shard was never loaded, and the thread that
// gets it faults in a function that the compiler has inlined.

#include <array>
#include <cstdio>
#include <latch>
#include <thread>
#include <vector>

namespace loader {

struct Sample {
  int repeats = 1;
  float weight = 1;
};

struct Shard {
  const Sample* samples = nullptr;
  std::size_t size = 0;
};

inline float weight_of(const Shard& shard, std::size_t index) {
  return shard.samples[index].weight * static_cast<float>(shard.samples[index].repeats);
}

[[gnu::noinline]] float total_weight(const Shard& shard) {
  float total = 0;
  for (std::size_t i = 0; i < shard.size; ++i) total += weight_of(shard, i);
  return total;
}

}  // namespace loader

int main() {
  const std::vector<loader::Sample> samples(64);
  const std::array<loader::Shard, 3> shards{
      {{samples.data(), 64}, {samples.data(), 64}, {nullptr, 64}}};
  std::latch started(shards.size() + 1);
  std::latch finished(shards.size());
  std::vector<std::jthread> workers;
  workers.reserve(shards.size());
  for (const loader::Shard& shard : shards) {
    workers.emplace_back([&] {
      started.arrive_and_wait();
      std::printf("shard weighs %.0f\n", loader::total_weight(shard));
      finished.arrive_and_wait();
    });
  }
  started.count_down();
}
