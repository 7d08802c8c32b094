#include "supervisor/gpu/nvml.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>

#include "supervisor/gpu/nvml_api.h"

namespace cutriage::supervisor {
namespace {

using recording::Gpu;
using recording::GpuHolder;

void* library = nullptr;

template <typename... Arguments>
int call(const std::string& name, Arguments... arguments) {
  void* function = dlsym(library, name.c_str());
  if (function == nullptr) return nvml::function_not_found;
  return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

std::int64_t if_available(std::uint64_t value) {
  return value == nvml::value_not_available ? recording::not_available
                                            : static_cast<std::int64_t>(value);
}

std::string text_of(const char* function, nvml::Device device) {
  std::array<char, 128> text{};
  call(function, device, text.data(), static_cast<unsigned>(text.size() - 1));
  return text.data();
}

void read_memory(nvml::Device device, Gpu& gpu) {
  nvml::MemoryV2 second;
  nvml::Memory first{};
  if (call("nvmlDeviceGetMemoryInfo_v2", device, &second) == nvml::success) {
    first = {second.total - second.reserved, second.free, second.used};
  } else if (call("nvmlDeviceGetMemoryInfo", device, &first) != nvml::success) {
    return;
  }
  gpu.capacity = if_available(first.total);
  gpu.free = if_available(first.free);
}

// False if this version of the function does not work.
template <typename Entry>
bool add_holders(const std::string& function, nvml::Device device,
                 std::vector<GpuHolder>& holders) {
  // More may start between two calls, and a driver may think that entries are larger.
  unsigned room = 64;
  for (int tries = 0; tries < 4; ++tries) {
    std::vector<Entry> entries(2 * std::size_t{room});
    unsigned count = room;
    const int result = call(function, device, &count, entries.data());
    if (result == nvml::insufficient_size) {
      room = std::clamp(2 * count, 2 * room, 1U << 16U);
      continue;
    }
    if (result != nvml::success) return false;
    entries.resize(std::min(count, room));
    for (const Entry& entry : entries) {
      const int pid = static_cast<int>(entry.pid);
      // A process that both computes and draws is in two lists.
      if (std::ranges::find(holders, pid, &GpuHolder::pid) != holders.end()) continue;
      holders.push_back({pid, if_available(entry.used)});
    }
    return true;
  }
  return false;
}

Gpu describe_gpu(nvml::Device device, nvml::Device parent, unsigned index) {
  Gpu gpu{static_cast<int>(index), text_of("nvmlDeviceGetUUID", device),
          text_of("nvmlDeviceGetName", device)};
  int major = 0;
  int minor = 0;
  if (call("nvmlDeviceGetCudaComputeCapability", parent, &major, &minor) == nvml::success) {
    gpu.capability = (10 * major) + minor;
  }
  nvml::Utilization rates{};
  if (call("nvmlDeviceGetUtilizationRates", device, &rates) == nvml::success)
    gpu.utilization = rates.gpu;
  read_memory(device, gpu);
  for (const std::string kind : {"Compute", "MPSCompute", "Graphics"}) {
    const std::string function = "nvmlDeviceGet" + kind + "RunningProcesses";
    if (!add_holders<nvml::ProcessV2>(function + "_v2", device, gpu.holders)) {
      add_holders<nvml::ProcessV1>(function, device, gpu.holders);
    }
  }
  return gpu;
}

// Under MIG only root may ask the parent, and memory belongs to the instances.
std::vector<nvml::Device> instances_of(nvml::Device device) {
  unsigned enabled = 0;
  unsigned pending = 0;
  unsigned places = 0;
  std::vector<nvml::Device> instances;
  if (call("nvmlDeviceGetMigMode", device, &enabled, &pending) == nvml::success && enabled != 0) {
    call("nvmlDeviceGetMaxMigDeviceCount", device, &places);
  }
  for (unsigned place = 0; place < places; ++place) {
    nvml::Device instance = nullptr;
    if (call("nvmlDeviceGetMigDeviceHandleByIndex", device, place, &instance) == nvml::success) {
      instances.push_back(instance);
    }
  }
  if (instances.empty()) instances.push_back(device);
  return instances;
}

}  // namespace

bool load_nvml() {
  library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
  return library != nullptr;
}

std::vector<Gpu> list_gpus() {
  if (const int error = call("nvmlInit_v2")) {
    auto* explain = reinterpret_cast<const char* (*)(int)>(dlsym(library, "nvmlErrorString"));
    throw std::runtime_error(explain != nullptr ? explain(error) : fmt::format("error {}", error));
  }
  std::vector<Gpu> gpus;
  unsigned count = 0;
  call("nvmlDeviceGetCount_v2", &count);
  for (unsigned index = 0; index < count; ++index) {
    nvml::Device device = nullptr;
    // A cgroup may deny access to some GPUs.
    if (call("nvmlDeviceGetHandleByIndex_v2", index, &device) != nvml::success) continue;
    for (nvml::Device instance : instances_of(device))
      gpus.push_back(describe_gpu(instance, device, index));
  }
  // An open NVML keeps the GPUs from being reset.
  call("nvmlShutdown");
  return gpus;
}

}  // namespace cutriage::supervisor
