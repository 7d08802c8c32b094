#pragma once

#include <cstdio>
#include <ctime>
#include <thread>
#include <vector>

// Runs `rounds` of `step` in each thread, and prints the processor time of one, in nanoseconds.
template <typename Step>
void time_in_threads(int count, long rounds, Step step) {
  const std::clock_t start = std::clock();
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) {
    threads.emplace_back([=]() mutable {
      for (long round = 0; round < rounds; ++round) step(round);
    });
  }
  threads.clear();
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  std::printf("%f\n", 1e9 * seconds / static_cast<double>(rounds * count));
  std::fflush(stdout);
}
