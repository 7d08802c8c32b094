// What fills a GPU whose tensors are known.

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "analyzer/reports/content/content.h"
#include "lib/os/units.h"
#include "lib/text/quantities.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {

bool is_in_framework(const Frame& frame) {
  return contains(frame.file, "/torch/") || contains(frame.file, "/tensorflow/python/") ||
         contains(frame.file, "/keras/src/");
}

std::string class_title(std::string_view name) {
  if (name == "optimizer") return "optimizer state";
  return name == "kept"    ? "kept from earlier steps"
         : name == "other" ? "other tensors"
                           : std::string(name);
}

std::vector<GpuPart> own_parts(const DeviceMemory& device) {
  std::vector<GpuPart> parts;
  if (const auto& tensors = device.tensors) {
    for (std::size_t i = 0; i < tensors->bytes.size(); ++i) {
      const char* name = recording::tensor_class_names.at(i);
      parts.push_back({class_title(name), tensors->bytes[i], name});
    }
    std::ranges::stable_sort(parts, std::greater(), &GpuPart::bytes);
    // Emptying the cache changes what is reserved, and PyTorch does not report that.
    const std::uint64_t pool =
        std::max(tensors->allocated, std::min(tensors->reserved, device.live));
    const std::uint64_t in_graphs = std::min(tensors->idle_in_graphs, pool - tensors->allocated);
    parts.push_back({"held for CUDA graphs, in their private pools", in_graphs, "own"});
    parts.push_back({"reserved but unused", pool - tensors->allocated - in_graphs, "unused"});
    parts.push_back(
        {"outside the pool, as for NCCL or cuBLAS", os::excess(device.live, pool), "own"});
  } else {
    parts.push_back({"allocated by this process", device.live, "own"});
  }
  std::uint64_t counted = 0;
  for (const GpuPart& part : parts) counted += part.bytes;
  parts.push_back({"its CUDA context", os::excess(device.own.value_or(0), counted), "context"});
  std::erase_if(parts, [](const GpuPart& part) { return part.bytes == 0; });
  return parts;
}

Lines gpu_part_lines(const DeviceMemory& device) {
  if (!device.tensors || device.capacity == 0) return {};
  std::vector<GpuPart> parts = own_parts(device);
  GpuPart others{"other processes"};
  for (const DeviceSharer& sharer : device.sharers) others.bytes += sharer.bytes.value_or(0);
  parts.insert(parts.end(), {others, {"free", device.free.value_or(0)}});
  std::uint64_t rest = device.capacity;
  for (const GpuPart& part : parts) rest = os::excess(rest, part.bytes);
  parts.insert(parts.end() - 1, {!device.free ? "free, or held by unseen processes"
                                 : device.own ? "the driver, or unseen processes"
                                              : "its CUDA context, or other processes",
                                 rest});
  Lines lines;
  for (const GpuPart& part : parts) {
    if (part.bytes == 0) continue;
    lines.push_back(fmt::format(
        "{:>9} {:3.0f}%  {}", size_text(part.bytes),
        100 * static_cast<double>(part.bytes) / static_cast<double>(device.capacity), part.name));
  }
  return lines;
}

}  // namespace cutriage::analyzer
