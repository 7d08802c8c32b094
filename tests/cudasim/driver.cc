// A simulated libcuda with one device of CUDASIM_MEMORY_MIB (1024 unless set). Device memory is
// host memory that is touched only by copies.

#include <cuda.h>
#include <dlfcn.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>

#include "faults.h"

namespace {

struct Device {
  std::mutex mutex;
  std::size_t capacity = 0;
  std::size_t used = 0;
  std::map<CUdeviceptr, std::size_t> blocks;
};

Device& device() {
  static auto* only = new Device;  // never destroyed: programs free memory as they exit
  return *only;
}

void load_injection() {
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  // NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): the real driver does just this
  void* library = path != nullptr ? dlopen(path, RTLD_NOW) : nullptr;
  void* initialize = library != nullptr ? dlsym(library, "InitializeInjection") : nullptr;
  if (initialize != nullptr) reinterpret_cast<int (*)()>(initialize)();
}

template <typename Function>
void* address_of(Function* function) {
  return reinterpret_cast<void*>(function);
}

}  // namespace

CUresult cuInit(unsigned /*flags*/) {
  static std::once_flag once;
  std::call_once(once, [] {
    const char* mebibytes = std::getenv("CUDASIM_MEMORY_MIB");
    device().capacity = std::stoull(mebibytes != nullptr ? mebibytes : "1024") << 20U;
    load_injection();
  });
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return visible != nullptr && visible[0] != '0' ? CUDA_ERROR_NO_DEVICE : cudasim::enter("cuInit");
}

CUresult cuMemAlloc_v2(CUdeviceptr* pointer, std::size_t bytes) {
  if (const CUresult fault = cudasim::enter("cuMemAlloc")) return fault;
  const std::scoped_lock lock(device().mutex);
  if (bytes > device().capacity - device().used) return CUDA_ERROR_OUT_OF_MEMORY;
  void* block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (block == MAP_FAILED) return CUDA_ERROR_INVALID_VALUE;
  *pointer = reinterpret_cast<CUdeviceptr>(block);
  device().blocks[*pointer] = bytes;
  device().used += bytes;
  return CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr pointer) {
  if (const CUresult fault = cudasim::enter("cuMemFree")) return fault;
  const std::scoped_lock lock(device().mutex);
  const auto block = device().blocks.extract(pointer);
  if (block.empty()) return CUDA_ERROR_INVALID_VALUE;
  munmap(reinterpret_cast<void*>(pointer), block.mapped());
  device().used -= block.mapped();
  return CUDA_SUCCESS;
}

CUresult cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
  if (const CUresult fault = cudasim::enter("cuMemGetInfo")) return fault;
  const std::scoped_lock lock(device().mutex);
  *total = device().capacity;
  *free = device().capacity - device().used;
  return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream /*stream*/) {
  if (const CUresult fault = cudasim::enter("cuMemcpyAsync")) return fault;
  std::memcpy(reinterpret_cast<void*>(to), reinterpret_cast<const void*>(from), bytes);
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  static std::atomic<std::uintptr_t> last = 2;  // 1 and 2 name the default streams
  if (const CUresult fault = cudasim::enter("cuStreamCreate")) return fault;
  *stream = reinterpret_cast<CUstream>(++last);
  return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream /*stream*/) { return cudasim::enter("cuStreamSynchronize"); }

CUresult cuGetProcAddress_v2(const char* symbol, void** function, int /*version*/,
                             cuuint64_t /*flags*/, CUdriverProcAddressQueryResult* status) {
  const std::map<std::string, void*> functions{
      {"cuGetProcAddress", address_of(cuGetProcAddress_v2)},
      {"cuInit", address_of(cuInit)},
      {"cuMemAlloc", address_of(cuMemAlloc_v2)},
      {"cuMemFree", address_of(cuMemFree_v2)},
      {"cuMemGetInfo", address_of(cuMemGetInfo_v2)},
      {"cuMemcpyAsync", address_of(cuMemcpyAsync)},
      {"cuStreamCreate", address_of(cuStreamCreate)},
      {"cuStreamSynchronize", address_of(cuStreamSynchronize)},
  };
  const auto found = functions.find(symbol);
  *function = found != functions.end() ? found->second : nullptr;
  if (status != nullptr) {
    *status =
        *function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  }
  return CUDA_SUCCESS;
}
