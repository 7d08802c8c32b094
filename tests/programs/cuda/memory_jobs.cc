// Scenarios about GPU memory, for a device of 1 GiB.

#include <cuda.h>

#include <array>
#include <thread>
#include <vector>

#include "gpu_job.h"

// Stand-ins with the names that the real pools have in a stack.
#define POOL(space, function)                                                   \
  namespace space {                                                             \
  [[gnu::noinline]] void* function(std::size_t size) { return allocate(size); } \
  }
POOL(tsl::BFCAllocator, extend)
POOL(cnmem::Manager, reserve)
POOL(cub::CachingDeviceAllocator, device_allocate)
POOL(rmm::mr::pool_memory_resource, expand_pool)
POOL(cupy::SingleDeviceMemoryPool, try_malloc)

namespace {

void fill() {
  for (;;) allocate(150);
}

void leak() {
  allocate(200);
  for (;;) {
    void* scratch = allocate(100);
    allocate(5);
    launch("step");
    check(cudaDeviceSynchronize());
    check(cudaFree(scratch));
  }
}

void train_steadily() {
  allocate(200);
  for (int step = 0; step < 5000; ++step) {
    void* scratch = allocate(100 + (step % 7));
    launch("step");
    check(cudaDeviceSynchronize());
    check(cudaFree(scratch));
  }
}

void load_weights() {
  const std::array<char, 16> weights{};
  for (;;) {
    check(cudaMemcpyAsync(allocate(10), weights.data(), weights.size(), cudaMemcpyHostToDevice,
                          nullptr));
    launch("convert");
    check(cudaStreamSynchronize(nullptr));
  }
}

void hold() {
  allocate(800);
  std::puts("holding");
  std::fflush(stdout);
  std::getchar();
}

// As PyTorch does, it asks what is free before it gives up.
void fill_and_ask() {
  void* block = nullptr;
  while (cudaMalloc(&block, 150 * mebibyte) == cudaSuccess) {
  }
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  std::exit(1);
}

void survive_oom() {
  void* block = nullptr;
  cudaMalloc(&block, 4096 * mebibyte);
  for (int step = 0; step < 20; ++step) launch("step");
}

void allocate_every_kind() {
  void* block = nullptr;
  std::size_t pitch = 0;
  allocate(1);
  check(cudaFree(allocate(64)));
  check(cudaMallocPitch(&block, &pitch, 1000, 2048));
  check(cudaMallocAsync(&block, 3 * mebibyte, nullptr));
  check(cudaMallocManaged(&block, 4 * mebibyte, 1));
  check(cudaHostAlloc(&block, 5 * mebibyte, 0));
  // One is released but still mapped, and two are gone after one unmapping.
  const CUmemAllocationProp where{.location = {CU_MEM_LOCATION_TYPE_DEVICE, 1}};
  CUdeviceptr range = 0;
  cuMemAddressReserve(&range, 64 * mebibyte, 0, 0, 0);
  for (std::size_t i = 0; i < 3; ++i) {
    CUmemGenericAllocationHandle handle = 0;
    cuMemCreate(&handle, 6 * mebibyte, &where, 0);
    cuMemMap(range + (i * 6 * mebibyte), 6 * mebibyte, 0, handle, 0);
    cuMemRelease(handle);
  }
  cuMemUnmap(range, 12 * mebibyte);
  check(cudaSetDevice(1));
  allocate(7);
  std::thread(allocate, 8).join();
}

void churn_in_threads() {
  std::array<std::jthread, 4> threads;
  for (std::jthread& thread : threads) {
    thread = std::jthread([] {
      std::vector<void*> blocks(2000);
      for (void*& block : blocks) check(cudaMallocAsync(&block, 4096, nullptr));
      for (std::size_t k = 1; k < blocks.size(); ++k) check(cudaFreeAsync(blocks[k], nullptr));
    });
  }
}

void fill_stream_ordered_pool() {
  std::uint64_t threshold = 512 * mebibyte;
  check(cudaMemPoolSetAttribute(nullptr, cudaMemPoolAttrReleaseThreshold, &threshold));
  for (void* block = nullptr;;) check(cudaMallocAsync(&block, 150 * mebibyte, nullptr));
}

template <void* (*Grow)(std::size_t)>
void fill_pool() {
  for (;;) Grow(150);
}

void free_twice() {
  void* block = allocate(1);
  check(cudaFree(block));
  check(cudaFree(block));
}

// It is made before CUDA starts, and so destroyed after CUDA has shut down.
void keep_in_a_static() {
  static struct Owner {
    void* block = nullptr;
    ~Owner() {
      if (cudaFree(block) != cudaSuccess) std::abort();
    }
  } owner;
  owner.block = allocate(1);
}

}  // namespace

Scenarios memory_jobs() {
  return {
      {"fill", fill},
      {"fill_and_ask", fill_and_ask},
      {"ask_too_much", [] { allocate(4096); }},
      {"need_half", [] { allocate(100), allocate(400); }},
      {"leak", leak},
      {"train_steadily", train_steadily},
      {"load_weights", load_weights},
      {"hold", hold},
      {"survive_oom", survive_oom},
      {"allocate_every_kind", allocate_every_kind},
      {"churn_in_threads", churn_in_threads},
      {"reset", [] { check(cudaDeviceReset()); }},
      {"use_second_gpu", [] { check(cudaSetDevice(1)); }},
      {"pin",
       [] {
         void* block = nullptr;
         check(cudaHostAlloc(&block, 64 * mebibyte, 0));
       }},
      {"preallocate", [] { tsl::BFCAllocator::extend(950); }},
      {"fill_bfc", fill_pool<tsl::BFCAllocator::extend>},
      {"fill_cnmem", fill_pool<cnmem::Manager::reserve>},
      {"fill_cub", fill_pool<cub::CachingDeviceAllocator::device_allocate>},
      {"fill_rmm", fill_pool<rmm::mr::pool_memory_resource::expand_pool>},
      {"fill_cupy", fill_pool<cupy::SingleDeviceMemoryPool::try_malloc>},
      {"fill_stream_ordered", fill_stream_ordered_pool},
      {"free_twice", free_twice},
      {"free_part", [] { check(cudaFree(static_cast<char*>(cnmem::Manager::reserve(8)) + 512)); }},
      {"free_foreign", [] { check(cudaFree(stdout)); }},
      {"keep_in_a_static", keep_in_a_static}};
}
