#include "analyzer/recordings/cuda/device_identity.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/recordings/recorded_process.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

using recording::Gpu;
using recording::GpuSample;

// The device's entry in CUDA_VISIBLE_DEVICES: a number, or the start of a UUID.
std::string entry_of(const recording::Process& process, int device) {
  const auto entries = split_copy(variable_of(process, "CUDA_VISIBLE_DEVICES"), ",");
  if (entries.empty()) return fmt::to_string(device);
  if (static_cast<std::size_t>(device) >= entries.size()) return "";
  return replace_all(entries[device], " ", "");
}

template <typename Test>
const Gpu* only(const GpuSample& sample, Test test) {
  return std::ranges::count_if(sample.gpus, test) == 1 ? &*std::ranges::find_if(sample.gpus, test)
                                                       : nullptr;
}

// NVML goes by PCI address, and CUDA by default puts the fastest first.
bool numbers_agree(const recording::Process& process, const GpuSample& sample) {
  const auto differs = [&](const Gpu& gpu) { return gpu.model != sample.gpus.front().model; };
  const auto is_instance = [](const Gpu& gpu) { return gpu.uuid.starts_with("MIG"); };
  return std::ranges::none_of(sample.gpus, is_instance) &&
         (variable_of(process, "CUDA_DEVICE_ORDER") == "PCI_BUS_ID" ||
          std::ranges::none_of(sample.gpus, differs));
}

}  // namespace

const Gpu* gpu_of(const recording::Process& process, int device, const GpuSample& sample) {
  const std::string& uuid = process.cuda.devices.at(device).uuid;
  const auto has_uuid = [&](const Gpu& each) { return !uuid.empty() && each.uuid.ends_with(uuid); };
  if (const Gpu* gpu = only(sample, has_uuid)) return gpu;
  const std::string entry = entry_of(process, device);
  if (entry.empty()) return nullptr;
  if (entry.find_first_not_of("0123456789") != std::string::npos) {
    return only(sample, [&](const Gpu& each) { return each.uuid.starts_with(entry); });
  }
  // By position and not by index: neither library counts the GPUs that a cgroup hides.
  for (std::size_t place = 0; place < sample.gpus.size(); ++place) {
    if (entry == fmt::to_string(place) &&
        (sample.gpus.size() == 1 || numbers_agree(process, sample))) {
      return &sample.gpus[place];
    }
  }
  const auto is_used = [](const recording::DeviceUse& each) { return each.peak != 0; };
  if (std::ranges::count_if(process.cuda.devices, is_used) != 1 ||
      !is_used(process.cuda.devices[device])) {
    return nullptr;
  }
  return only(sample, [&](const Gpu& each) {
    return std::ranges::any_of(each.holders, [&](const recording::GpuHolder& holder) {
      return holder.identified && holder.pid == process.pid;
    });
  });
}

bool is_same_gpu(const recording::Process& one, int one_device, const recording::Process& other,
                 int other_device, const GpuSample& sample) {
  // The first version of cuDeviceGetUuid gives every MIG instance its parent's.
  if (entry_of(one, one_device).starts_with("MIG"))
    return entry_of(one, one_device) == entry_of(other, other_device);
  const std::string& uuid = one.cuda.devices.at(one_device).uuid;
  const std::string& other_uuid = other.cuda.devices.at(other_device).uuid;
  if (!uuid.empty() && !other_uuid.empty()) return uuid == other_uuid;
  const Gpu* gpu = gpu_of(one, one_device, sample);
  const Gpu* other_gpu = gpu_of(other, other_device, sample);
  if (gpu != nullptr && other_gpu != nullptr) return gpu == other_gpu;
  return one.host == other.host && entry_of(one, one_device) == entry_of(other, other_device) &&
         variable_of(one, "CUDA_DEVICE_ORDER") == variable_of(other, "CUDA_DEVICE_ORDER");
}

}  // namespace cutriage::analyzer
