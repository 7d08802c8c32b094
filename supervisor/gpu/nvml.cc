#include "supervisor/gpu/nvml.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>

#include "lib/os/clock.h"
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

// False if the GPU is lost.
bool read_health(nvml::Device device, Gpu& gpu) {
  std::uint64_t errors = 0;
  const int result = call("nvmlDeviceGetTotalEccErrors", device, nvml::uncorrected_errors,
                          nvml::volatile_counts, &errors);
  if (result == nvml::gpu_is_lost) return false;
  if (result == nvml::success) gpu.ecc_errors = if_available(errors);
  unsigned corrected = 0;
  unsigned uncorrected = 0;
  unsigned is_pending = 0;
  unsigned has_failed = 0;
  if (call("nvmlDeviceGetRemappedRows", device, &corrected, &uncorrected, &is_pending,
           &has_failed) == nvml::success) {
    gpu.remapped_rows = uncorrected;
    gpu.remap_failed = has_failed != 0 ? 1 : 0;
  }
  return true;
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

recording::GpuSample list_gpus() {
  if (const int error = call("nvmlInit_v2")) {
    auto* explain = reinterpret_cast<const char* (*)(int)>(dlsym(library, "nvmlErrorString"));
    throw std::runtime_error(explain != nullptr ? explain(error) : fmt::format("error {}", error));
  }
  recording::GpuSample sample;
  unsigned count = 0;
  call("nvmlDeviceGetCount_v2", &count);
  for (unsigned index = 0; index < count; ++index) {
    nvml::Device device = nullptr;
    const int result = call("nvmlDeviceGetHandleByIndex_v2", index, &device);
    if (result == nvml::gpu_is_lost) sample.lost.push_back(static_cast<int>(index));
    if (result != nvml::success) continue;  // a cgroup may deny access to some GPUs
    for (nvml::Device instance : instances_of(device)) {
      Gpu gpu = describe_gpu(instance, device, index);
      if (read_health(instance, gpu)) {
        sample.gpus.push_back(std::move(gpu));
      } else {
        sample.lost.push_back(gpu.index);
      }
    }
  }
  // An open NVML keeps the GPUs from being reset.
  call("nvmlShutdown");
  return sample;
}

XidListener::XidListener(const std::vector<std::string>& uuids)
    : is_open_(call("nvmlInit_v2") == nvml::success) {
  if (!is_open_ || call("nvmlEventSetCreate", &events_) != nvml::success) {
    events_ = nullptr;
    return;
  }
  for (const std::string& uuid : uuids) {
    nvml::Device device = nullptr;
    if (call("nvmlDeviceGetHandleByUUID", uuid.c_str(), &device) == nvml::success &&
        call("nvmlDeviceRegisterEvents", device, nvml::xid_event, events_) == nvml::success) {
      uuids_[device] = uuid;
    }
  }
}

XidListener::~XidListener() {
  if (events_ != nullptr) call("nvmlEventSetFree", events_);
  if (is_open_) call("nvmlShutdown");
}

std::vector<recording::XidEvent> XidListener::take() {
  // One fault can give an Xid for each SM.
  constexpr int most_at_once = 1024;
  std::vector<recording::XidEvent> xids;
  nvml::EventData event{};
  for (int count = 0; count < most_at_once && !uuids_.empty() &&
                      call("nvmlEventSetWait_v2", events_, &event, 0U) == nvml::success;
       ++count) {
    const auto gpu = uuids_.find(event.device);
    if (gpu == uuids_.end() || event.type != nvml::xid_event) continue;
    recording::add_xid({gpu->second, static_cast<int>(event.xid), os::wall_clock_ns()}, xids);
  }
  return xids;
}

}  // namespace cutriage::supervisor
