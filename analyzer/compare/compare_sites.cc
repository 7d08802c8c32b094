// Compares the memory that each line of code holds in two runs.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "analyzer/compare/comparison.h"
#include "lib/os/units.h"
#include "lib/text/quantities.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t most_sites = 5;
constexpr double least_share = 0.05;  // of all sites
constexpr double least_change = 0.2;
constexpr double least_host_site_bytes = 16.0 * os::mib;

using Held = std::array<double, 2>;  // in A and in B
using Lines = std::map<int, Held>;
using Functions = std::map<std::pair<std::string, std::string>, Lines>;

// An edit above a function moves all its lines, so they are paired in order if none has stayed.
void pair_moved_lines(Lines& lines) {
  std::array<std::vector<int>, 2> own;
  for (const auto& [line, held] : lines) {
    if (held[0] != 0 && held[1] != 0) return;
    own.at(held[0] != 0 ? 0 : 1).push_back(line);
  }
  if (own[0].empty() || own[1].empty()) return;
  Lines paired;
  for (std::size_t side = 0; side < own.size(); ++side) {
    for (std::size_t i = 0; i < own.at(side).size(); ++i) {
      const int line = own[0].size() == own[1].size() ? own[1][i] : 0;
      paired[line].at(side) += lines[own.at(side)[i]].at(side);
    }
  }
  lines = std::move(paired);
}

Difference difference_at(const std::string& function, const std::string& file, int line,
                         const Held& held, bool on_gpu) {
  const std::string place = file + (line != 0 ? fmt::format(":{}", line) : "");
  const std::string subject = function + (place.empty() ? "" : " (" + place + ")");
  const std::size_t more = held[1] > held[0] ? 1 : 0;
  const double less = held.at(1 - more);
  return {on_gpu ? "gpu-site" : "host-site", subject, held[0], held[1],
          fmt::format("{} holds {} of {} memory in {}, and {} in {}.", subject,
                      format_size(held.at(more)), on_gpu ? "GPU" : "host", "AB"[more],
                      less == 0 ? "none that was recorded" : format_size(less), "BA"[more])};
}

// GPU call sites are recorded at a process's end, by when it may have freed their memory.
bool has_kept_its_sites(const Outline& run, double in_sites) {
  double peak = 0;
  for (const GpuUse& gpu : run.gpus) peak += gpu.steady.value_or(gpu.peak);
  return !run.tensors.empty() || in_sites >= 0.5 * peak;
}

void compare_sites_of(Comparison& comparison, bool on_gpu) {
  Functions functions;
  Held total{};
  for (const std::size_t side : {0, 1}) {
    for (const SiteUse& site : (side == 0 ? comparison.a : comparison.b).sites) {
      if (site.on_gpu != on_gpu) continue;
      functions[{site.function, site.file}][site.line].at(side) += site.bytes;
      total.at(side) += site.bytes;
    }
  }
  if (!comparison.a.is_recorded || !comparison.b.is_recorded || functions.empty()) return;
  if (on_gpu &&
      !(has_kept_its_sites(comparison.a, total[0]) && has_kept_its_sites(comparison.b, total[1]))) {
    comparison.notes.emplace_back(
        "GPU memory is not compared by call site, since a run had freed most of it by its end.");
    return;
  }
  const double all = std::max(total[0], total[1]);
  std::vector<Difference> found;
  for (auto& [key, lines] : functions) {
    pair_moved_lines(lines);
    for (const auto& [line, held] : lines) {
      const double gap = std::abs(held[1] - held[0]);
      if (gap < std::max({least_share * all, least_change * std::max(held[0], held[1]),
                          on_gpu ? 0 : least_host_site_bytes})) {
        continue;
      }
      found.push_back(difference_at(key.first, key.second, line, held, on_gpu));
      found.back().weight = (on_gpu ? 1.9 : 1.4) * gap / all;
    }
  }
  std::ranges::stable_sort(found, std::greater(), &Difference::weight);
  found.resize(std::min(found.size(), most_sites));
  std::ranges::move(found, std::back_inserter(comparison.differences));
}

void compare_tensor_classes(Comparison& comparison) {
  if (comparison.a.tensors.empty() || comparison.b.tensors.empty()) return;
  Held total{};
  for (const auto& [name, bytes] : comparison.a.tensors)
    total = {total[0] + bytes, total[1] + comparison.b.tensors[name]};
  const double all = std::max(total[0], total[1]);
  for (const auto& [name, in_a] : comparison.a.tensors) {
    const double in_b = comparison.b.tensors[name];
    const double gap = std::abs(in_b - in_a);
    if (gap <= std::max(least_share * all, least_change * std::max(in_a, in_b))) continue;
    comparison.differences.push_back(
        {"gpu-tensors", name, in_a, in_b,
         fmt::format("At the peak, tensors of the class {} take {} in A, and {} in B.", name,
                     format_size(in_a), format_size(in_b))});
    comparison.differences.back().weight = 1.95 * gap / all;
  }
}

}  // namespace

void compare_sites(Comparison& comparison) {
  compare_tensor_classes(comparison);
  compare_sites_of(comparison, true);
  compare_sites_of(comparison, false);
}

}  // namespace cutriage::analyzer
