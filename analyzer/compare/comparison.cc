#include "analyzer/compare/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

namespace cutriage::analyzer {

Comparison compare(Outline a, Outline b) {
  Comparison comparison{std::move(a), std::move(b)};
  compare_memory(comparison);
  compare_sites(comparison);
  compare_arguments(comparison);
  compare_variables(comparison);
  compare_software(comparison);
  std::ranges::stable_sort(comparison.differences, std::greater(), &Difference::weight);
  return comparison;
}

bool both_show(Comparison& comparison, bool in_a, bool in_b, const std::string& what) {
  if (in_a != in_b)
    comparison.notes.push_back(fmt::format("Only {} shows {}.", in_a ? "A" : "B", what));
  return in_a && in_b;
}

std::string name_of(const GpuUse& gpu, const Outline& run) {
  std::string device = gpu.device ? fmt::format("GPU {}", *gpu.device) : "";
  if (gpu.rank)
    return fmt::format("rank {}{}", *gpu.rank, device.empty() ? "" : " (" + device + ")");
  if (device.empty()) device = "the GPU";
  const bool has_one_host = run.gpus.front().host == run.gpus.back().host;
  return has_one_host || gpu.host.empty() ? device : device + " of " + gpu.host;
}

}  // namespace cutriage::analyzer
