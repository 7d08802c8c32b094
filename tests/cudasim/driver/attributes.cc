#include "driver/attributes.h"

#include <cstdint>
#include <limits>

#include "machine.h"

namespace cudasim {
namespace {

constexpr int most_threads = 1024;
constexpr int most_threads_in_z = 64;
constexpr int most_blocks_in_x = std::numeric_limits<int>::max();
constexpr int most_blocks_in_y_or_z = 65535;
constexpr int usual_shared_bytes = 48 << 10;
constexpr int most_shared_bytes = 163 << 10;

bool is_within(std::uint64_t value, int most) { return value - 1 < static_cast<unsigned>(most); }

}  // namespace

int attribute_of(int gpu, CUdevice_attribute attribute) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return gpu_capability() / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
      return gpu_capability() % 10;
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID:
      return pci_bus(gpu);
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y:
      return most_threads;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z:
      return most_threads_in_z;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X:
      return most_blocks_in_x;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z:
      return most_blocks_in_y_or_z;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:
      return usual_shared_bytes;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
      return most_shared_bytes;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR:
      return 164 << 10;
    case CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY:
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR:
      return 65536;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR:
      return 32;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
      return 108;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
      return 2048;
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE:
    case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE:
      return 1'400'000;
    case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH:
      return 5120;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE:
      return 4 << 20;
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
      return 1;
    default:
      return 0;
  }
}

bool can_launch(const CUlaunchConfig& shape) {
  return is_within(shape.gridDimX, most_blocks_in_x) &&
         is_within(shape.gridDimY, most_blocks_in_y_or_z) &&
         is_within(shape.gridDimZ, most_blocks_in_y_or_z) &&
         is_within(shape.blockDimZ, most_threads_in_z) &&
         is_within(std::uint64_t{shape.blockDimX} * shape.blockDimY * shape.blockDimZ,
                   most_threads) &&
         shape.sharedMemBytes <= most_shared_bytes;
}

}  // namespace cudasim

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction /*function*/) {
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      *value = cudasim::most_threads;
      break;
    case CU_FUNC_ATTRIBUTE_NUM_REGS:
      *value = 32;
      break;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
      *value = cudasim::gpu_capability();
      break;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      *value = cudasim::usual_shared_bytes;
      break;
    default:
      *value = 0;
  }
  return CUDA_SUCCESS;
}
