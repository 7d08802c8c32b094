// cuda_threads SCENARIO calls CUDA from several threads or processes.

#include <cuda_runtime_api.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "scenarios.h"

namespace {

void allocate(std::size_t bytes) {
  void* device = nullptr;
  cudaMalloc(&device, bytes);
}

void many_short_threads() {
  for (int i = 1; i <= 300; ++i) std::thread(allocate, i).join();
}

void fork_and_call() {
  allocate(1);
  if (fork() == 0) {
    allocate(2);
    _exit(0);
  }
  wait(nullptr);
  allocate(3);
}

void call_and_exec() {
  allocate(1);
  execl("/proc/self/exe", "cuda_threads", "many_short_threads", nullptr);
}

// As a pool does: on a refusal it frees its cache and tries again.
void recover_from_oom() {
  constexpr std::size_t most_of_device = std::size_t{700} << 20U;
  void* cached = nullptr;
  cudaMalloc(&cached, most_of_device);
  allocate(most_of_device);
  cudaFree(cached);
  allocate(most_of_device);
  std::exit(1);
}

}  // namespace

int main(int /*count*/, char** arguments) {
  run_scenario({{"many_short_threads", many_short_threads},
                {"fork_and_call", fork_and_call},
                {"call_and_exec", call_and_exec},
                {"recover_from_oom", recover_from_oom}},
               arguments[1]);
}
