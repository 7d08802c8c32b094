#include "driver/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <map>
#include <mutex>
#include <optional>

#include "calls.h"
#include "driver/capture.h"
#include "driver/devices.h"
#include "driver/queue.h"
#include "machine.h"

using cudasim::enter;
using cudasim::fail;

namespace {

enum class Kind : std::uint8_t { device, managed, pinned };

struct Block {
  std::size_t bytes;
  Kind kind = Kind::device;
  CUdevice device = cudasim::current_device();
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
  if (block.kind != Kind::device) return true;
  const int gpu = cudasim::gpu_of(block.device);
  if (block.bytes > free_on(gpu)) return false;
  cudasim::publish_use(gpu, memory().used[gpu] += block.bytes);
  return true;
}

void give_back(const Block& block) {
  const int gpu = cudasim::gpu_of(block.device);
  if (block.kind == Kind::device) cudasim::publish_use(gpu, memory().used[gpu] -= block.bytes);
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

CUresult allocate_now(const char* function, CUdeviceptr* pointer, const Block& block) {
  if (const CUresult error = cudasim::check_unsafe_call(function)) return error;
  return allocate(function, pointer, block);
}

// The block that a pointer lies in, with its start.
std::optional<std::pair<CUdeviceptr, Block>> block_around(CUdeviceptr pointer) {
  const std::scoped_lock lock(memory().mutex);
  const auto& blocks = memory().blocks;
  if (auto found = blocks.upper_bound(pointer); found != blocks.begin()) {
    if (--found; pointer - found->first < found->second.bytes) return *found;
  }
  if (auto found = memory().mappings.upper_bound(pointer); found != memory().mappings.begin()) {
    const Block& block = memory().physical.at((--found)->second);
    if (pointer - found->first < block.bytes) return std::pair(found->first, block);
  }
  return std::nullopt;
}

template <typename T>
CUresult give(void* place, T value) {
  *static_cast<T*>(place) = value;
  return CUDA_SUCCESS;
}

}  // namespace

void cudasim::free_all_on(CUdevice device) {
  const std::scoped_lock lock(memory().mutex);
  std::erase_if(memory().blocks, [&](const auto& entry) {
    const bool goes = entry.second.kind == Kind::device && entry.second.device == device;
    if (goes) give_back(entry.second);
    return goes;
  });
}

bool cudasim::is_pageable(CUdeviceptr pointer) { return !block_around(pointer); }

CUresult cuMemAlloc_v2(CUdeviceptr* pointer, std::size_t bytes) {
  return allocate_now("cuMemAlloc", pointer, {bytes});
}

CUresult cuMemAllocAsync(CUdeviceptr* pointer, std::size_t bytes, CUstream /*stream*/) {
  return allocate("cuMemAlloc", pointer, {bytes});
}

CUresult cuMemAllocManaged(CUdeviceptr* pointer, std::size_t bytes, unsigned /*flags*/) {
  return allocate_now("cuMemAllocManaged", pointer, {bytes, Kind::managed});
}

CUresult cuMemHostAlloc(void** pointer, std::size_t bytes, unsigned /*flags*/) {
  return allocate_now("cuMemHostAlloc", reinterpret_cast<CUdeviceptr*>(pointer),
                      {bytes, Kind::pinned});
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr* pointer, void* host, unsigned /*flags*/) {
  *pointer = reinterpret_cast<CUdeviceptr>(host);
  return CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr pointer) {
  if (const CUresult error = cudasim::check_unsafe_call("cuMemFree")) return error;
  return cuMemFreeAsync(pointer, nullptr);
}

CUresult cuMemFreeAsync(CUdeviceptr pointer, CUstream /*stream*/) {
  if (const CUresult fault = enter("cuMemFree")) return fault;
  cudasim::wait_for_tasks(cudasim::mark({}));
  const std::scoped_lock lock(memory().mutex);
  const auto block = memory().blocks.extract(pointer);
  if (block.empty()) return fail("cuMemFree", CUDA_ERROR_INVALID_VALUE);
  munmap(reinterpret_cast<void*>(pointer), block.mapped().bytes);
  give_back(block.mapped());
  return CUDA_SUCCESS;
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr* start, std::size_t* bytes, CUdeviceptr pointer) {
  const auto found = block_around(pointer);
  if (!found) return fail("cuMemGetAddressRange", CUDA_ERROR_NOT_FOUND);
  if (start != nullptr) *start = found->first;
  if (bytes != nullptr) *bytes = found->second.bytes;
  return CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute attribute, CUdeviceptr pointer) {
  const auto found = block_around(pointer);
  if (!found) return CUDA_ERROR_INVALID_VALUE;
  const auto& [start, block] = *found;
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return give(value, cudasim::context_of(block.device));
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return give(value, block.kind == Kind::pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return give(value, pointer);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return give(value, block.kind != Kind::device ? pointer : 0);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return give(value, block.kind == Kind::managed);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return give(value, block.device);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return give(value, start);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return give(value, block.bytes);
    default:
      return fail("cuPointerGetAttribute", CUDA_ERROR_NOT_SUPPORTED);
  }
}

// For this one, a pointer that the driver does not know is no error.
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** values,
                                CUdeviceptr pointer) {
  for (unsigned i = 0; i < count; ++i) cuPointerGetAttribute(values[i], attributes[i], pointer);
  return CUDA_SUCCESS;
}

CUresult cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
  if (const CUresult fault = enter("cuMemGetInfo")) return fault;
  const std::scoped_lock lock(memory().mutex);
  *total = cudasim::gpu_capacity();
  *free = free_on(cudasim::gpu_of(cudasim::current_device()));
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
  const bool on_device = where->location.type == CU_MEM_LOCATION_TYPE_DEVICE;
  const Block block =
      on_device ? Block{bytes, Kind::device, where->location.id} : Block{bytes, Kind::pinned};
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
