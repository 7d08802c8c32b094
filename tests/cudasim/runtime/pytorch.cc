// What else a CUDA 12 build of PyTorch needs of its runtime.

#include <array>

#include "driver_calls.h"

// cudaDeviceProp as CUDA 12 lays it out.
struct Properties {
  std::array<char, 256> name;
  CUuuid uuid;
  std::array<char, 16> luid;
  std::size_t total_memory;
  std::size_t shared_per_block;
  int registers_per_block;
  int warp_size;
  std::size_t pitch;
  int threads_per_block;
  std::array<int, 3> block_limits;
  std::array<int, 3> grid_limits;
  int clock_rate;
  std::size_t constant_memory;
  int major;
  int minor;
  std::array<int, 5> textures;
  int multiprocessors;
  std::array<int, 58> more_limits;
  int threads_per_multiprocessor;
  std::array<int, 101> features;
};
static_assert(sizeof(Properties) == 1032);

// NOLINTBEGIN(misc-use-internal-linkage)
extern "C" cudaError_t cudaGetDeviceProperties_v2(Properties* properties, int device) {
  *properties = {.name = {"Simulated GPU"},
                 .shared_per_block = 49152,
                 .registers_per_block = 65536,
                 .warp_size = 32,
                 .threads_per_block = 1024,
                 .block_limits = {1024, 1024, 64},
                 .grid_limits = {0x7fffffff, 65535, 65535},
                 .major = 8,
                 .multiprocessors = 8,
                 .threads_per_multiprocessor = 2048};
  if (const cudaError_t error = CALL_V2(cuDeviceGetUuid, &properties->uuid, device)) return error;
  return CALL_V2(cuDeviceTotalMem, &properties->total_memory, device);
}

#define UNSUPPORTED(name) \
  extern "C" cudaError_t name() { return cudaErrorNotSupported; }

UNSUPPORTED(cudaDeviceCanAccessPeer)
UNSUPPORTED(cudaDeviceEnablePeerAccess)
UNSUPPORTED(cudaDeviceGetAttribute)
UNSUPPORTED(cudaDeviceGetDefaultMemPool)
UNSUPPORTED(cudaDeviceGetPCIBusId)
UNSUPPORTED(cudaDeviceSetCacheConfig)
UNSUPPORTED(cudaEventElapsedTime)
UNSUPPORTED(cudaEventRecordWithFlags)
UNSUPPORTED(cudaFuncGetAttributes)
UNSUPPORTED(cudaFuncSetAttribute)
UNSUPPORTED(cudaGetDriverEntryPoint)
UNSUPPORTED(cudaGetSymbolAddress)
UNSUPPORTED(cudaGraphDebugDotPrint)
UNSUPPORTED(cudaGraphDestroy)
UNSUPPORTED(cudaGraphExecDestroy)
UNSUPPORTED(cudaGraphGetNodes)
UNSUPPORTED(cudaGraphInstantiate)
UNSUPPORTED(cudaGraphInstantiateWithFlags)
UNSUPPORTED(cudaGraphNodeGetDependencies)
UNSUPPORTED(cudaHostRegister)
UNSUPPORTED(cudaHostUnregister)
UNSUPPORTED(cudaIpcCloseMemHandle)
UNSUPPORTED(cudaIpcGetEventHandle)
UNSUPPORTED(cudaIpcGetMemHandle)
UNSUPPORTED(cudaIpcOpenEventHandle)
UNSUPPORTED(cudaIpcOpenMemHandle)
UNSUPPORTED(cudaLaunchCooperativeKernel)
UNSUPPORTED(cudaLaunchHostFunc)
UNSUPPORTED(cudaLaunchKernelExC)
UNSUPPORTED(cudaMemPoolGetAttribute)
UNSUPPORTED(cudaMemPoolSetAccess)
UNSUPPORTED(cudaMemPoolTrimTo)
UNSUPPORTED(cudaMemcpy2D)
UNSUPPORTED(cudaMemcpy2DAsync)
UNSUPPORTED(cudaMemcpyFromSymbol)
UNSUPPORTED(cudaMemcpyPeerAsync)
UNSUPPORTED(cudaMemcpyToSymbol)
UNSUPPORTED(cudaMemset)
UNSUPPORTED(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags)
UNSUPPORTED(cudaPointerGetAttributes)
UNSUPPORTED(cudaStreamAddCallback)
UNSUPPORTED(cudaStreamDestroy)
UNSUPPORTED(cudaStreamGetCaptureInfo_v2)
UNSUPPORTED(cudaStreamGetPriority)
UNSUPPORTED(cudaStreamWaitEvent)
UNSUPPORTED(cudaThreadExchangeStreamCaptureMode)
// NOLINTEND(misc-use-internal-linkage)
