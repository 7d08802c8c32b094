// The simulated driver's start, devices and contexts.

#include "driver/devices.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <numeric>
#include <sstream>
#include <vector>

#include "calls.h"
#include "driver/attributes.h"
#include "driver/memory.h"
#include "machine.h"

namespace cudasim {
namespace {

std::array<std::atomic<int>, 16> active{};  // a primary context is its device's entry
thread_local CUcontext current = nullptr;
thread_local std::array<CUcontext, 16> pushed{};
thread_local std::size_t depth = 0;

// As in CUDA, the list ends at the first entry that names no GPU.
std::vector<int> list_visible() {
  std::vector<int> all(gpu_count());
  std::iota(all.begin(), all.end(), 0);
  if (setting("CUDASIM_MIXED") == "1" && setting("CUDA_DEVICE_ORDER") != "PCI_BUS_ID") {
    std::ranges::reverse(all);
  }
  const std::string wanted = setting("CUDA_VISIBLE_DEVICES", "all");
  if (wanted == "all") return all;
  std::vector<int> chosen;
  std::istringstream entries(wanted);
  for (std::string entry; std::getline(entries, entry, ',');) {
    const std::size_t before = chosen.size();
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (entry == std::to_string(i) || uuid_text(all[i]).starts_with(entry))
        chosen.push_back(all[i]);
    }
    if (chosen.size() == before) break;
  }
  return chosen;
}

const std::vector<int>& visible() {
  static const auto* gpus = new std::vector(list_visible());
  return *gpus;
}

bool load_injection() {
  const std::string path = setting("CUDA_INJECTION64_PATH");
  void* library = path.empty() ? nullptr : dlopen(path.c_str(), RTLD_NOW);
  void* initialize = library != nullptr ? dlsym(library, "InitializeInjection") : nullptr;
  return initialize != nullptr && reinterpret_cast<int (*)()>(initialize)() != 0;
}

CUresult check(const char* function, CUdevice device) {
  const bool exists = device >= 0 && static_cast<std::size_t>(device) < visible().size();
  return exists ? CUDA_SUCCESS : fail(function, CUDA_ERROR_INVALID_DEVICE);
}

CUdevice device_of(CUcontext context) {
  const auto* entry = reinterpret_cast<std::atomic<int>*>(context);
  return entry == nullptr ? 0 : static_cast<CUdevice>(entry - active.data());
}

}  // namespace

int gpu_of(CUdevice device) { return visible().at(device); }

CUdevice current_device() { return device_of(current); }

CUcontext context_of(CUdevice device) { return reinterpret_cast<CUcontext>(&active.at(device)); }

}  // namespace cudasim

using cudasim::check;

CUresult cuInit(unsigned /*flags*/) {
  [[maybe_unused]] static const bool injected = cudasim::load_injection();
  return cudasim::visible().empty() ? cudasim::fail("cuInit", CUDA_ERROR_NO_DEVICE)
                                    : cudasim::enter("cuInit");
}

CUresult cuDriverGetVersion(int* version) {
  *version = cudasim::driver_version;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  *count = static_cast<int>(cudasim::visible().size());
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  if (const CUresult fault = check("cuDeviceGetUuid", device)) return fault;
  std::ranges::fill(uuid->bytes, cudasim::uuid_byte(cudasim::gpu_of(device)));
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem_v2(std::size_t* total, CUdevice device) {
  *total = cudasim::gpu_capacity();
  return check("cuDeviceTotalMem", device);
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = ordinal;
  return check("cuDeviceGet", ordinal);
}

CUresult cuDeviceGetName(char* name, int room, CUdevice device) {
  if (const CUresult fault = check("cuDeviceGetName", device)) return fault;
  std::snprintf(name, room, "%s", cudasim::gpu_name(cudasim::gpu_of(device)).c_str());
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char* text, int room, CUdevice device) {
  if (const CUresult fault = check("cuDeviceGetPCIBusId", device)) return fault;
  std::snprintf(text, room, "0000:%02X:00.0", cudasim::pci_bus(cudasim::gpu_of(device)));
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  if (const CUresult fault = check("cuDeviceGetAttribute", device)) return fault;
  *value = cudasim::attribute_of(cudasim::gpu_of(device), attribute);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  if (const CUresult fault = check("cuDevicePrimaryCtxRetain", device)) return fault;
  cudasim::active.at(device) = 1;
  *context = cudasim::context_of(device);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  if (const CUresult fault = check("cuDevicePrimaryCtxGetState", device)) return fault;
  *flags = 0;
  *active = cudasim::active.at(device);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device) {
  if (const CUresult fault = check("cuDevicePrimaryCtxReset", device)) return fault;
  cudasim::free_all_on(device);
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  cudasim::current = context;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  *context = cudasim::current;
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext context) {
  cudasim::pushed.at(cudasim::depth++) = cudasim::current;
  return cuCtxSetCurrent(context);
}

CUresult cuCtxPopCurrent_v2(CUcontext* context) {
  if (context != nullptr) *context = cudasim::current;
  return cuCtxSetCurrent(cudasim::depth != 0 ? cudasim::pushed.at(--cudasim::depth) : nullptr);
}

CUresult cuCtxGetDevice(CUdevice* device) { return cuCtxGetDevice_v2(device, nullptr); }

CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext context) {
  *device = cudasim::device_of(context != nullptr ? context : cudasim::current);
  return CUDA_SUCCESS;
}

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  if (least != nullptr) *least = 0;
  if (greatest != nullptr) *greatest = -1;
  return CUDA_SUCCESS;
}
