#include "analyzer/recordings/cuda/device_identity.h"

#include <algorithm>

#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

using recording::Gpu;
using recording::GpuSample;

std::string variable(const recording::Process& process, const char* name) {
  const auto found = process.environment.find(name);
  return found != process.environment.end() ? found->second : "";
}

// What CUDA_VISIBLE_DEVICES says in that place: a number, or the start of a UUID.
std::string entry_of(const recording::Process& process, int device) {
  const auto entries = split_copy(variable(process, "CUDA_VISIBLE_DEVICES"), ",");
  if (entries.empty()) return std::to_string(device);
  if (static_cast<std::size_t>(device) >= entries.size()) return "";
  std::string entry = entries[device];
  std::erase(entry, ' ');
  return entry;
}

template <typename Test>
const Gpu* only(const GpuSample& look, Test test) {
  return std::ranges::count_if(look.gpus, test) == 1 ? &*std::ranges::find_if(look.gpus, test)
                                                     : nullptr;
}

// NVML goes by PCI address, and CUDA by default puts the fastest first.
bool numbers_agree(const recording::Process& process, const GpuSample& look) {
  const auto differs = [&](const Gpu& gpu) { return gpu.model != look.gpus.front().model; };
  const auto is_instance = [](const Gpu& gpu) { return gpu.uuid.starts_with("MIG"); };
  return std::ranges::none_of(look.gpus, is_instance) &&
         (variable(process, "CUDA_DEVICE_ORDER") == "PCI_BUS_ID" ||
          std::ranges::none_of(look.gpus, differs));
}

}  // namespace

const Gpu* gpu_of(const recording::Process& process, int device, const GpuSample& look) {
  const std::string& uuid = process.cuda.devices.at(device).uuid;
  if (const Gpu* gpu =
          only(look, [&](const Gpu& each) { return !uuid.empty() && each.uuid.ends_with(uuid); })) {
    return gpu;
  }
  const std::string entry = entry_of(process, device);
  if (entry.empty()) return nullptr;
  if (entry.find_first_not_of("0123456789") != std::string::npos) {
    return only(look, [&](const Gpu& each) { return each.uuid.starts_with(entry); });
  }
  // By place and not by index: neither library counts the GPUs that a cgroup hides.
  for (std::size_t place = 0; place < look.gpus.size(); ++place) {
    if (entry == std::to_string(place) && (look.gpus.size() == 1 || numbers_agree(process, look))) {
      return &look.gpus[place];
    }
  }
  const auto is_used = [](const recording::DeviceUse& each) { return each.peak != 0; };
  if (std::ranges::count_if(process.cuda.devices, is_used) != 1 ||
      !is_used(process.cuda.devices[device])) {
    return nullptr;
  }
  return only(look, [&](const Gpu& each) {
    return std::ranges::any_of(each.holders, [&](const recording::GpuHolder& holder) {
      return holder.identified && holder.pid == process.pid;
    });
  });
}

bool is_same_gpu(const recording::Process& one, int one_device, const recording::Process& other,
                 int other_device, const GpuSample& look) {
  // The first version of cuDeviceGetUuid gives every MIG instance its parent's.
  if (entry_of(one, one_device).starts_with("MIG"))
    return entry_of(one, one_device) == entry_of(other, other_device);
  const std::string& uuid = one.cuda.devices.at(one_device).uuid;
  const std::string& other_uuid = other.cuda.devices.at(other_device).uuid;
  if (!uuid.empty() && !other_uuid.empty()) return uuid == other_uuid;
  const Gpu* gpu = gpu_of(one, one_device, look);
  const Gpu* other_gpu = gpu_of(other, other_device, look);
  if (gpu != nullptr && other_gpu != nullptr) return gpu == other_gpu;
  return one.host == other.host && entry_of(one, one_device) == entry_of(other, other_device) &&
         variable(one, "CUDA_DEVICE_ORDER") == variable(other, "CUDA_DEVICE_ORDER");
}

}  // namespace cutriage::analyzer
