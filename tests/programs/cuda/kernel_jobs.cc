// Scenarios about kernels and the waits for them.

#include <cuda.h>

#include <array>
#include <thread>
#include <vector>

#include "gpu_job.h"

namespace {

constexpr const char* embed = "_Z5embedPf";
constexpr const char* scale_half = "_Z5scaleI6__halfEvPT_";
constexpr const char* scale_bfloat = "_Z5scaleI13__nv_bfloat16EvPT_";
constexpr const char* scatter = "_Z7scatterPfl";

void forward() {
  launch(embed);
  check(cudaDeviceSynchronize());
  for (const char* kernel : {scale_half, scale_bfloat, scale_half, scatter}) launch(kernel);
  if (cudaStreamQuery(nullptr) != cudaErrorNotReady) std::abort();
  check(cudaStreamSynchronize(nullptr));
}

void wait_for_part() {
  cudaStream_t first = new_stream();
  cudaStream_t second = new_stream();
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event));
  launch(embed, first);
  launch(scale_half, second);
  check(cudaEventRecord(event, second));
  launch(scatter, second);
  check(cudaStreamSynchronize(first));
  check(cudaEventSynchronize(event));
  check(cudaDeviceSynchronize());
}

void launch_many() {
  for (int i = 0; i < 1000; ++i) launch(scale_half);
  launch(scatter);
  check(cudaDeviceSynchronize());
}

void launch_many_after_the_bad_one() {
  for (int i = 0; i < 100; ++i) launch(embed);
  check(cudaDeviceSynchronize());
  launch(scatter);
  for (int i = 0; i < 1000; ++i) launch(scale_half);
  check(cudaDeviceSynchronize());
}

template <int Count>
void launch_kinds() {
  static std::array<std::string, Count> kinds;
  for (int number = 0; std::string& name : kinds) {
    name = "layer_" + std::to_string(number++);
    launch(name.c_str());
  }
  launch_many();
}

void launch_on_many_streams() {
  for (int i = 0; i < 60; ++i) launch(embed, new_stream());
  check(cudaDeviceSynchronize());
  launch(scatter, new_stream());
  for (int i = 0; i < 60; ++i) launch(scale_half, new_stream());
  check(cudaDeviceSynchronize());
}

// Two of the threads share a stream.
void launch_in_threads() {
  cudaStream_t shared = new_stream();
  std::vector<std::jthread> threads;
  for (cudaStream_t stream : {shared, shared, new_stream()}) {
    threads.emplace_back([stream] {
      for (int i = 0; i < 5000; ++i) launch(i % 2 == 0 ? embed : scale_half, stream);
    });
  }
  threads.clear();
  launch(scatter, shared);
  check(cudaDeviceSynchronize());
}

void ignore_errors() {
  launch(scatter);
  for (int i = 0; i < 100; ++i) cudaDeviceSynchronize();
  allocate(1);
}

void reset_after_the_error() {
  launch(scatter);
  if (cudaDeviceSynchronize() == cudaSuccess) return;
  check(cudaDeviceReset());
  std::exit(1);
}

// As cuBLAS does: by a name that is gone by the time of the launch.
void launch_in_the_driver() {
  CUfunction kernel = nullptr;
  cuInit(0);
  cuModuleGetFunction(&kernel, nullptr, std::string("ampere_fp16_s16816gemm_scatter").c_str());
  cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr);
  if (cuCtxSynchronize() != CUDA_SUCCESS) std::exit(1);
}

// No call has these names. The room for handles is larger than the list, as it may be.
void launch_enumerated_kernels() {
  constexpr const char* code = ".entry first_of_library() .entry second_of_library()";
  CUlibrary library = nullptr;
  CUmodule module = nullptr;
  std::array<CUkernel, 3> kernels{};
  std::array<CUfunction, 3> functions{};
  cuInit(0);
  cuModuleGetFunction(&functions[2], nullptr, "named_before");
  cuLibraryLoadData(&library, code, nullptr, nullptr, 0, nullptr, nullptr, 0);
  cuLibraryEnumerateKernels(kernels.data(), kernels.size(), library);
  cuModuleLoadData(&module, ".entry scatter_of_module()");
  cuModuleEnumerateFunctions(functions.data(), functions.size(), module);
  cuKernelGetFunction(&functions[1], kernels[1]);
  for (CUfunction kernel :
       {reinterpret_cast<CUfunction>(kernels[0]), functions[1], functions[2], functions[0]}) {
    cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr);
  }
  if (cuCtxSynchronize() != CUDA_SUCCESS) std::exit(1);
}

void launch_too_large_a_grid() {
  CUfunction kernel = nullptr;
  cuInit(0);
  cuModuleGetFunction(&kernel, nullptr, embed);
  if (cuLaunchKernel(kernel, 1, 70000, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr) != CUDA_SUCCESS)
    std::exit(1);
}

}  // namespace

Scenarios kernel_jobs() {
  return {{"forward", forward},
          {"wait_for_part", wait_for_part},
          {"launch_many", launch_many},
          {"launch_many_after_the_bad_one", launch_many_after_the_bad_one},
          {"launch_many_kinds", launch_kinds<150>},
          {"launch_too_many_kinds", launch_kinds<200>},
          {"launch_on_many_streams", launch_on_many_streams},
          {"launch_in_threads", launch_in_threads},
          {"ignore_errors", ignore_errors},
          {"reset_after_the_error", reset_after_the_error},
          {"launch_in_the_driver", launch_in_the_driver},
          {"launch_enumerated_kernels", launch_enumerated_kernels},
          {"launch_too_large_a_grid", launch_too_large_a_grid}};
}
