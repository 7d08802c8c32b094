// The simulated driver's memory: host memory that is touched only by copies.

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <mutex>

#include "calls.h"
#include "machine.h"

using cudasim::enter;
using cudasim::fail;

namespace {

constexpr int no_gpu = -1;

struct Block {
  std::size_t bytes;
  int gpu;
  int references = 1;
};

struct Memory {
  std::mutex mutex;
  std::map<int, std::size_t> used;
  std::map<CUdeviceptr, Block> blocks;
  std::map<CUmemGenericAllocationHandle, Block> physical;
  std::map<CUdeviceptr, CUmemGenericAllocationHandle> mappings;
  CUmemGenericAllocationHandle last_handle = 0;
};

Memory& memory() {
  static auto* only = new Memory;  // never destroyed: programs free memory as they exit
  return *only;
}

std::size_t free_on(int gpu) {
  std::size_t used = memory().used[gpu];
  for (const auto& [pid, bytes] : cudasim::use_of(gpu)) used += pid != getpid() ? bytes : 0;
  return cudasim::gpu_capacity() - std::min(used, cudasim::gpu_capacity());
}

bool take(const Block& block) {
  if (block.gpu == no_gpu) return true;
  if (block.bytes > free_on(block.gpu)) return false;
  cudasim::publish_use(block.gpu, memory().used[block.gpu] += block.bytes);
  return true;
}

void give_back(const Block& block) {
  if (block.gpu != no_gpu) cudasim::publish_use(block.gpu, memory().used[block.gpu] -= block.bytes);
}

CUdeviceptr reserve(std::size_t bytes) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return start == MAP_FAILED ? 0 : reinterpret_cast<CUdeviceptr>(start);
}

CUresult allocate(const char* function, CUdeviceptr* pointer, const Block& block) {
  if (const CUresult fault = enter(function)) return fault;
  const std::scoped_lock lock(memory().mutex);
  if (!take(block)) return fail(function, CUDA_ERROR_OUT_OF_MEMORY);
  *pointer = reserve(block.bytes);
  if (*pointer == 0) return fail(function, CUDA_ERROR_INVALID_VALUE);
  memory().blocks.emplace(*pointer, block);
  return CUDA_SUCCESS;
}

void release(CUmemGenericAllocationHandle handle) {
  Block& block = memory().physical.at(handle);
  if (--block.references != 0) return;
  give_back(block);
  memory().physical.erase(handle);
}

}  // namespace

void cudasim::free_all_on(int gpu) {
  const std::scoped_lock lock(memory().mutex);
  std::erase_if(memory().blocks, [&](const auto& entry) {
    if (entry.second.gpu == gpu) give_back(entry.second);
    return entry.second.gpu == gpu;
  });
}

CUresult cuMemAlloc_v2(CUdeviceptr* pointer, std::size_t bytes) {
  return allocate("cuMemAlloc", pointer, {bytes, cudasim::current_gpu()});
}

CUresult cuMemAllocManaged(CUdeviceptr* pointer, std::size_t bytes, unsigned /*flags*/) {
  return allocate("cuMemAllocManaged", pointer, {bytes, no_gpu});
}

CUresult cuMemHostAlloc(void** pointer, std::size_t bytes, unsigned /*flags*/) {
  return allocate("cuMemHostAlloc", reinterpret_cast<CUdeviceptr*>(pointer), {bytes, no_gpu});
}

CUresult cuMemFree_v2(CUdeviceptr pointer) {
  if (const CUresult fault = enter("cuMemFree")) return fault;
  const std::scoped_lock lock(memory().mutex);
  const auto block = memory().blocks.extract(pointer);
  if (block.empty()) return fail("cuMemFree", CUDA_ERROR_INVALID_VALUE);
  munmap(reinterpret_cast<void*>(pointer), block.mapped().bytes);
  give_back(block.mapped());
  return CUDA_SUCCESS;
}

CUresult cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
  if (const CUresult fault = enter("cuMemGetInfo")) return fault;
  const std::scoped_lock lock(memory().mutex);
  *total = cudasim::gpu_capacity();
  *free = free_on(cudasim::current_gpu());
  return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream /*stream*/) {
  if (const CUresult fault = enter("cuMemcpyAsync")) return fault;
  std::memcpy(reinterpret_cast<void*>(to), reinterpret_cast<const void*>(from), bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemAddressReserve(CUdeviceptr* pointer, std::size_t bytes, std::size_t /*alignment*/,
                             CUdeviceptr /*hint*/, unsigned long long /*flags*/) {
  *pointer = reserve(bytes);
  return *pointer != 0 ? CUDA_SUCCESS : fail("cuMemAddressReserve", CUDA_ERROR_OUT_OF_MEMORY);
}

CUresult cuMemAddressFree(CUdeviceptr pointer, std::size_t bytes) {
  munmap(reinterpret_cast<void*>(pointer), bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, std::size_t bytes,
                     const CUmemAllocationProp* where, unsigned long long /*flags*/) {
  if (const CUresult fault = enter("cuMemCreate")) return fault;
  const std::scoped_lock lock(memory().mutex);
  const Block block{bytes, cudasim::gpu_of(where->location.id)};
  if (!take(block)) return fail("cuMemCreate", CUDA_ERROR_OUT_OF_MEMORY);
  *handle = ++memory().last_handle;
  memory().physical.emplace(*handle, block);
  return CUDA_SUCCESS;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  const std::scoped_lock lock(memory().mutex);
  release(handle);
  return CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr pointer, std::size_t /*bytes*/, std::size_t /*offset*/,
                  CUmemGenericAllocationHandle handle, unsigned long long /*flags*/) {
  const std::scoped_lock lock(memory().mutex);
  ++memory().physical.at(handle).references;
  memory().mappings[pointer] = handle;
  return CUDA_SUCCESS;
}

CUresult cuMemSetAccess(CUdeviceptr /*pointer*/, std::size_t /*bytes*/,
                        const CUmemAccessDesc* /*access*/, std::size_t /*count*/) {
  return enter("cuMemSetAccess");
}

CUresult cuMemUnmap(CUdeviceptr pointer, std::size_t bytes) {
  const std::scoped_lock lock(memory().mutex);
  auto& mappings = memory().mappings;
  for (auto each = mappings.lower_bound(pointer); each != mappings.lower_bound(pointer + bytes);) {
    release(each->second);
    each = mappings.erase(each);
  }
  return CUDA_SUCCESS;
}
