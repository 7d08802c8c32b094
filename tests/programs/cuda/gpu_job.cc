// gpu_job SCENARIO... runs each in turn, on the simulated GPU.

#include "gpu_job.h"

#include <cupti.h>
#include <dlfcn.h>

#include <mutex>
#include <set>
#include <span>

extern "C" void __cudaRegisterFunction(  // NOLINT(bugprone-reserved-identifier)
    void** binary, const char* stub, char* symbol, const char* name, int limit, void* thread,
    void* block, void* block_size, void* grid_size, int* warp_size);

void check(cudaError_t result) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(result));
  std::exit(1);
}

void launch(const char* mangled_name, cudaStream_t stream) {
  static std::set<const char*> registered;
  static std::mutex mutex;
  if (const std::scoped_lock lock(mutex); registered.insert(mangled_name).second) {
    __cudaRegisterFunction(nullptr, mangled_name, nullptr, mangled_name, 0, nullptr, nullptr,
                           nullptr, nullptr, nullptr);
  }
  check(cudaLaunchKernel(mangled_name, {}, {}, nullptr, 0, stream));
}

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  return stream;
}

void* allocate(std::size_t mebibytes) {
  void* block = nullptr;
  check(cudaMalloc(&block, mebibytes * mebibyte));
  return block;
}

namespace libkineto {

CUpti_SubscriberHandle subscriber = nullptr;

[[gnu::noinline]] CUptiResult subscribe() {
  const auto ignore = [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {};
  return cuptiSubscribe(&subscriber, ignore, nullptr);
}

}  // namespace libkineto

namespace {

void try_to_profile() { std::printf("subscribing gave %d\n", libkineto::subscribe()); }

void insist_on_profiling() {
  if (libkineto::subscribe() != CUPTI_SUCCESS) std::exit(1);
}

void profile_a_range() {
  check(cudaProfilerStart());
  check(cudaProfilerStop());
}

void probe() {
  int count = 0;
  std::printf("%s\n", cudaGetDeviceCount(&count) == cudaSuccess ? "on the GPU" : "on the CPU");
}

void crash() {
  volatile int* volatile nowhere = nullptr;
  *nowhere = 1;  // NOLINT(clang-analyzer-core.NullDereference)
}

}  // namespace

int main(int count, char** arguments) {
  Scenarios all{{"try_to_profile", try_to_profile},
                {"insist_on_profiling", insist_on_profiling},
                {"stop_profiling", [] { cuptiUnsubscribe(libkineto::subscriber); }},
                {"profile_a_range", profile_a_range},
                {"load_other_cupti", [] { dlopen("libcupti.so.12", RTLD_NOW); }},
                {"probe", probe},
                {"crash", crash},
                {"fail", [] { std::exit(3); }}};
  all.merge(memory_jobs());
  all.merge(kernel_jobs());
  all.merge(graph_jobs());
  for (const char* name : std::span(arguments, count).subspan(1)) run_scenario(all, name);
}
