// cuGetProcAddress, which gives each function as CUDA 12 has it.

#include <cuda.h>

#include <map>
#include <string_view>

namespace {

template <typename Function>
void* address_of(Function* function) {
  return reinterpret_cast<void*>(function);
}

// PyTorch insists on finding functions that it does not call.
CUresult not_supported() { return CUDA_ERROR_NOT_SUPPORTED; }

}  // namespace

#define PLAIN(name) {#name, address_of(name)}
#define SECOND(name) {#name, address_of(name##_v2)}

CUresult cuGetProcAddress_v2(const char* symbol, void** function, int /*version*/,
                             cuuint64_t /*flags*/, CUdriverProcAddressQueryResult* status) {
  static const auto* functions =
      new std::map<std::string_view, void*>{SECOND(cuGetProcAddress),
                                            SECOND(cuDeviceGetUuid),
                                            SECOND(cuDeviceTotalMem),
                                            SECOND(cuDevicePrimaryCtxReset),
                                            SECOND(cuMemGetInfo),
                                            SECOND(cuMemAlloc),
                                            SECOND(cuMemFree),
                                            SECOND(cuStreamBeginCapture),
                                            PLAIN(cuInit),
                                            PLAIN(cuDeviceGetCount),
                                            PLAIN(cuDeviceGetAttribute),
                                            PLAIN(cuDevicePrimaryCtxRetain),
                                            PLAIN(cuDevicePrimaryCtxGetState),
                                            PLAIN(cuCtxSetCurrent),
                                            PLAIN(cuCtxGetCurrent),
                                            PLAIN(cuCtxSynchronize),
                                            PLAIN(cuMemAllocManaged),
                                            PLAIN(cuMemHostAlloc),
                                            PLAIN(cuMemcpyAsync),
                                            PLAIN(cuMemAddressReserve),
                                            PLAIN(cuMemAddressFree),
                                            PLAIN(cuMemCreate),
                                            PLAIN(cuMemRelease),
                                            PLAIN(cuMemMap),
                                            PLAIN(cuMemSetAccess),
                                            PLAIN(cuMemUnmap),
                                            PLAIN(cuModuleGetFunction),
                                            PLAIN(cuLaunchKernel),
                                            PLAIN(cuStreamCreate),
                                            PLAIN(cuStreamSynchronize),
                                            PLAIN(cuStreamEndCapture),
                                            PLAIN(cuGraphLaunch),
                                            PLAIN(cuEventRecord),
                                            PLAIN(cuEventSynchronize)};
  const auto found = functions->find(symbol);
  *function = found != functions->end() ? found->second : address_of(not_supported);
  if (status != nullptr) *status = CU_GET_PROC_ADDRESS_SUCCESS;
  return CUDA_SUCCESS;
}
