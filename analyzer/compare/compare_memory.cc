// Compares the GPU and host memory of two runs, and their GPU utilization.

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <numeric>
#include <set>

#include "analyzer/compare/comparison.h"
#include "lib/os/units.h"
#include "lib/text/quantities.h"

namespace cutriage::analyzer {
namespace {

// Smaller changes come and go from run to run.
constexpr double least_gpu_change = 0.02;
constexpr double least_host_change = 0.1;
constexpr double least_host_bytes = 32.0 * os::mib;
constexpr double least_imbalance = 0.05;
constexpr double about_equal = 0.2;
constexpr std::size_t least_utilization_samples = 10;
constexpr double least_utilization_change = 10;

// From 0 for equal to 1.
double change(double a, double b) { return a == b ? 0 : std::abs(a - b) / std::max(a, b); }

std::string times(double a, double b) { return format_number(std::round(100 * b / a) / 100); }

std::string versus(double a, double b) {
  return format_size(b) + " in B and " + format_size(a) + " in A" +
         (a > 0 ? " (" + times(a, b) + " times)" : "");
}

double peak_of(const std::vector<GpuUse>& gpus) {
  return std::accumulate(gpus.begin(), gpus.end(), 0.0,
                         [](double sum, const GpuUse& gpu) { return sum + gpu.peak; });
}

std::optional<double> steady_of(const std::vector<GpuUse>& gpus) {
  double sum = 0;
  for (const GpuUse& gpu : gpus) {
    if (!gpu.steady) return std::nullopt;
    sum += *gpu.steady;
  }
  return sum;
}

std::size_t gpu_count(const Outline& run) {
  std::set<std::pair<std::string, int>> distinct;
  for (const GpuUse& gpu : run.gpus) {
    distinct.emplace(gpu.host, gpu.device ? *gpu.device : -1 - gpu.rank.value_or(0));
  }
  return distinct.size();
}

void add_size(Comparison& comparison, const char* kind, const std::string& subject,
              std::optional<double> a, std::optional<double> b, double least, double weight) {
  if (!a || !b || change(*a, *b) < least) return;
  std::string text = subject + " is " + versus(*a, *b) + ".";
  text.front() = static_cast<char>(std::toupper(text.front()));
  comparison.differences.push_back({kind, subject, *a, *b, text, weight * change(*a, *b)});
}

// Whether more GPUs made each one's share smaller is what people want to know.
void compare_counts(Comparison& comparison) {
  const auto a = static_cast<double>(gpu_count(comparison.a));
  const auto b = static_cast<double>(gpu_count(comparison.b));
  if (a == b) return;
  const Outline& many = a < b ? comparison.b : comparison.a;
  const Outline& few = comparison.other_than(many);
  const std::string theirs =
      comparison.letter_of(few) + (few.gpus.size() == 1 ? "'s GPU" : "'s average");
  const double usual = peak_of(few.gpus) / static_cast<double>(few.gpus.size());
  const auto [least, most] = std::ranges::minmax(many.gpus, {}, &GpuUse::peak);
  const bool is_replicated =
      change(usual, least.peak) < about_equal && change(usual, most.peak) < about_equal;
  const std::string low = times(usual, least.peak);
  const std::string high = times(usual, most.peak);
  const std::string range = (low == high ? low : low + " to " + high) + " times";
  std::string text =
      fmt::format("{} uses {} GPUs and {} uses {}. Each holds ", comparison.letter_of(many),
                  gpu_count(many), comparison.letter_of(few), gpu_count(few));
  text += is_replicated ? "about as much as " + theirs + " (" + range +
                              "), so more GPUs saved no memory. That is usual for data-parallel "
                              "ranks, which each keep the whole model."
                        : range + " as much as " + theirs + ".";
  comparison.differences.push_back(
      {.kind = "gpu-count", .subject = "GPUs", .a = a, .b = b, .text = text, .weight = 1.5});
}

// If both runs have as many GPUs, pairs them in order and reports the pair that changed most.
void compare_each(Comparison& comparison) {
  const std::vector<GpuUse>& a = comparison.a.gpus;
  const std::vector<GpuUse>& b = comparison.b.gpus;
  if (a.size() != b.size()) return;
  std::size_t most = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (change(a[i].peak, b[i].peak) > change(a[most].peak, b[most].peak)) most = i;
  }
  if (change(a[most].peak, b[most].peak) > change(peak_of(a), peak_of(b)) + least_imbalance) {
    add_size(comparison, "gpu-memory", "the peak of " + name_of(b[most], comparison.b),
             a[most].peak, b[most].peak, least_gpu_change, 2);
  }
}

void compare_capacities(Comparison& comparison) {
  const auto smallest = [](const Outline& run) {
    return std::ranges::min(run.gpus, {}, &GpuUse::limit).limit;
  };
  const std::size_t before = comparison.differences.size();
  add_size(comparison, "gpu-capacity", "a GPU's capacity", smallest(comparison.a),
           smallest(comparison.b), 2 * least_imbalance, 2);
  if (comparison.differences.size() == before) return;
  comparison.differences.back().may_cause = true;
  comparison.differences.back().how = "Run it on the other kind of GPU.";
}

double spread_of(const Outline& run) {
  const auto [least, most] = std::ranges::minmax(run.gpus, {}, &GpuUse::peak);
  return most.peak - least.peak;
}

void add_imbalance(Comparison& comparison, const Outline& run) {
  const auto [least, most] = std::ranges::minmax(run.gpus, {}, &GpuUse::peak);
  const Outline& other = comparison.other_than(run);
  if (change(least.peak, most.peak) < least_imbalance) return;
  std::string text = "In " + comparison.letter_of(run) + ", " + name_of(most, run) + " holds " +
                     format_size(spread_of(run)) + " more than " + name_of(least, run) + ".";
  if (other.gpus.size() > 1) {
    if (spread_of(run) < spread_of(other) + (least_imbalance * most.peak)) return;
    text += spread_of(other) == 0 ? " In " + comparison.letter_of(other) + " all hold the same."
                                  : " In " + comparison.letter_of(other) + " the widest gap is " +
                                        format_size(spread_of(other)) + ".";
  }
  comparison.differences.push_back({"imbalance", "the gap between GPUs", spread_of(comparison.a),
                                    spread_of(comparison.b), text,
                                    1.5 * change(least.peak, most.peak)});
}

void compare_utilization(Comparison& comparison) {
  std::size_t fewest = SIZE_MAX;
  const auto mean_of = [&](const Outline& run) {
    double sum = 0;
    for (const GpuUse& gpu : run.gpus) {
      fewest = std::min(fewest, gpu.utilization.size());
      for (const double each : gpu.utilization)
        sum += each / static_cast<double>(gpu.utilization.size());
    }
    return std::round(sum / static_cast<double>(run.gpus.size()));
  };
  const double a = mean_of(comparison.a);
  const double b = mean_of(comparison.b);
  if (fewest == 0) return;
  if (fewest < least_utilization_samples) {
    comparison.notes.push_back(
        (fewest == 1 ? "One sample is" : fmt::format("{} samples are", fewest)) +
        " too little to judge utilization, which swings within each step. "
        "For more: nvidia-smi -l 1");
  } else if (std::abs(a - b) >= least_utilization_change) {
    comparison.differences.push_back({"utilization", "mean utilization", a, b,
                                      "The GPUs are busy for " + format_number(b) +
                                          "% of the time in B, and " + format_number(a) + "% in A.",
                                      std::abs(a - b) / 100});
  }
}

void compare_gpus(Comparison& comparison) {
  const Outline& a = comparison.a;
  const Outline& b = comparison.b;
  if (!both_show(comparison, !a.gpus.empty(), !b.gpus.empty(), "GPU memory")) return;
  if (a.gpu_source != b.gpu_source) {
    comparison.notes.emplace_back(
        "The GPU figures of A and B come from different sources, which count different things.");
  }
  if (a.gpu_source == "nvidia-smi" || b.gpu_source == "nvidia-smi") {
    comparison.notes.emplace_back(
        "nvidia-smi counts every process on a GPU, and what pools keep in reserve.");
  }
  // A log may have the lines of only some of its ranks.
  if (a.gpu_source != "log" && b.gpu_source != "log") compare_counts(comparison);
  const std::string all = a.gpus.size() + b.gpus.size() > 2 ? " in all" : "";
  if (a.gpus.size() == b.gpus.size() || (a.gpu_source != "log" && b.gpu_source != "log")) {
    add_size(comparison, "gpu-memory", "peak GPU memory" + all, peak_of(a.gpus), peak_of(b.gpus),
             least_gpu_change, 2);
    add_size(comparison, "gpu-memory", "steady GPU memory" + all, steady_of(a.gpus),
             steady_of(b.gpus), least_gpu_change, 1.5);
  } else {
    const auto largest = [](const Outline& run) {
      return std::ranges::max(run.gpus, {}, &GpuUse::peak).peak;
    };
    add_size(comparison, "gpu-memory", "the highest peak on a GPU", largest(a), largest(b),
             least_gpu_change, 2);
  }
  compare_each(comparison);
  compare_capacities(comparison);
  add_imbalance(comparison, a);
  add_imbalance(comparison, b);
  compare_utilization(comparison);
}

void compare_hosts(Comparison& comparison) {
  const auto& a = comparison.a.host;
  const auto& b = comparison.b.host;
  both_show(comparison, a.has_value(), b.has_value(), "host memory");
  if (!a || !b) return;
  const double least = std::max(least_host_change, least_host_bytes / std::max(a->peak, b->peak));
  add_size(comparison, "host-memory", "peak host memory", a->peak, b->peak, least, 1.5);
  if (a->steady && b->steady && std::abs(*a->steady - *b->steady) >= least_host_bytes)
    add_size(comparison, "host-memory", "steady host memory", a->steady, b->steady, least, 1);

  const std::size_t before = comparison.differences.size();
  const Outline* bad = comparison.bad();
  const bool ran_out = bad != nullptr && bad->cause.starts_with("host-oom");
  add_size(comparison, "host-limit", "the limit of host memory", a->limit, b->limit,
           least_host_change, ran_out ? 3 : 0.3);
  if (comparison.differences.size() == before) return;
  comparison.differences.back().may_cause = ran_out;
  comparison.differences.back().how = "Run it with the other run's memory limit.";
}

}  // namespace

void compare_memory(Comparison& comparison) {
  compare_gpus(comparison);
  compare_hosts(comparison);
  const Outline* bad = comparison.bad();
  if (bad != nullptr && (bad->host || !bad->gpus.empty())) {
    comparison.notes.push_back(comparison.letter_of(*bad) +
                               "'s figures stop at its failure. It may have needed more.");
  }
}

}  // namespace cutriage::analyzer
