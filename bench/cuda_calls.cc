// cuda_calls launch|copy|clock THREADS: the time of one such call. Each thread has its own stream.
// cuda_calls endless 1 prints its pid, and then launches and allocates for ever.

#include <unistd.h>

#include <cstdlib>
#include <string_view>

#include "idle_runtime.h"
#include "in_threads.h"

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const std::string_view call = arguments[1];
  const auto measure = [&](auto step) {
    time_in_threads(std::atoi(arguments[2]), 3'000'000, step);
  };
  static const char* const kernel = "step";
  static thread_local int stream = 0;
  __cudaRegisterFunction(nullptr, kernel, nullptr, kernel, 0, nullptr, nullptr, nullptr, nullptr,
                         nullptr);
  if (call == "launch") {
    measure([](long) { cudaLaunchKernel(kernel, {}, {}, nullptr, 0, &stream); });
  } else if (call == "copy") {
    constexpr int device_to_device = 3;
    measure([](long) { cudaMemcpyAsync(nullptr, nullptr, 8, device_to_device, &stream); });
  } else if (call == "endless") {
    std::printf("%d\n", getpid());
    std::fflush(stdout);
    for (std::size_t round = 0;; ++round) {
      cudaLaunchKernel(kernel, {}, {}, nullptr, 0, &stream);
      void* volatile block = std::malloc(round % 64 == 0 ? 1U << 25U : round % 4096);
      std::free(block);
    }
  } else {
    measure([time = timespec()](long) mutable { clock_gettime(CLOCK_MONOTONIC, &time); });
  }
}
