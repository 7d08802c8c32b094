// cudaDeviceProp, whose layout CUDA 13 changed.

#include <array>
#include <cstring>

#include "runtime/driver_calls.h"

namespace {

// The offsets of a member. One that is a size_t is filled through its low half.
struct Member {
  CUdevice_attribute attribute;
  std::size_t before_13;
  std::size_t from_13 = before_13;
};

constexpr std::size_t uuid_offset = 256;
constexpr std::size_t total_memory_offset = 288;
constexpr auto members = std::to_array<Member>({
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 296},
    {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 304},
    {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 308},
    {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 320},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 324},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 328},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 332},
    {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 336},
    {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 340},
    {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 344},
    {CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, 352},
    {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 360},
    {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 364},
    {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 388, 384},
    {CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, 584, 568},
    {CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, 604, 588},
    {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 612, 592},
    {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 616, 596},
    {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 624, 604},
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 640, 624},
    {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 648, 632},
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 696, 672},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 712, 688},
});

cudaError_t describe(char* properties, std::size_t size, int device) {
  std::memset(properties, 0, size);
  if (const cudaError_t error = ASK(cuDeviceGetName, properties, int{uuid_offset}, device))
    return error;
  ASK_V2(cuDeviceGetUuid, reinterpret_cast<CUuuid*>(properties + uuid_offset), device);
  for (const Member& member : members) {
    char* place = properties + (cudasim::release < 13000 ? member.before_13 : member.from_13);
    ASK(cuDeviceGetAttribute, reinterpret_cast<int*>(place), member.attribute, device);
  }
  return ASK_V2(cuDeviceTotalMem, reinterpret_cast<std::size_t*>(properties + total_memory_offset),
                device);
}

}  // namespace

// NOLINTBEGIN(misc-use-internal-linkage)
extern "C" cudaError_t cudaGetDeviceProperties(char* properties, int device) {
  constexpr std::size_t size_in_11 = 728;
  return describe(properties, cudasim::release < 13000 ? size_in_11 : 1008, device);
}

// What CUDA 12's header makes of the name.
extern "C" cudaError_t cudaGetDeviceProperties_v2(char* properties, int device) {
  return describe(properties, 1032, device);
}
// NOLINTEND(misc-use-internal-linkage)
