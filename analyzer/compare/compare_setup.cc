// Compares the environment variables and the software of two runs.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analyzer/compare/comparison.h"
#include "lib/text/escaping.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

using recording::Software;

template <typename Map>
std::set<std::string> names_in(const Map& a, const Map& b) {
  std::set<std::string> names;
  for (const Map* map : {&a, &b}) {
    for (const auto& [name, value] : *map) names.insert(name);
  }
  return names;
}

template <typename Map>
const typename Map::mapped_type* find_in(const Map& map, const std::string& name) {
  const auto found = map.find(name);
  return found == map.end() ? nullptr : &found->second;
}

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts,
                             [&](std::string_view start) { return name.starts_with(start); });
}

bool is_set_by_command(const std::string& name, const Outline& run) {
  return std::ranges::any_of(run.command,
                             [&](const std::string& word) { return word.starts_with(name + "="); });
}

std::string state_of(const std::string* value) {
  return value == nullptr ? "not set" : shell_word(*value);
}

void add_test(const Comparison& comparison, const std::string& name, Difference& difference) {
  const Outline* bad = comparison.bad();
  if (bad == nullptr) return;
  const std::string* good = find_in(comparison.other_than(*bad).variables, name);
  if (bad->set_within.contains(name) || comparison.other_than(*bad).set_within.contains(name)) {
    difference.how = "A launcher or a script sets it within the job. Change it there.";
  } else {
    difference.change = good == nullptr ? "unset " + name : name + "=" + *good;
  }
}

// Profilers, sanitizers and allocators: these change a program just by being loaded.
bool is_interposer(std::string_view name) {
  return starts_with_any(name, {"libcuinj", "libaccinj", "libToolsInjection", "libcuda-injection",
                                "libsanitizer-collection", "libjemalloc", "libtcmalloc",
                                "libmimalloc", "libasan", "libtsan"});
}

bool is_of_gpu_stack(std::string_view name) {
  return is_interposer(name) ||
         starts_with_any(
             name,
             {"libcuda",      "libcublas",  "libcudnn",    "libcupti",   "libcufft", "libcusolver",
              "libcusparse",  "libnccl",    "libnv",       "libmpi",     "nvidia-",  "cuda",
              "torch",        "tensorflow", "jax",         "triton",     "xformers", "flash-attn",
              "deepspeed",    "vllm",       "transformer", "accelerate", "horovod",  "cupy",
              "bitsandbytes", "nsys",       "ncu"}) ||
         name == "python";
}

std::string title_of(const std::string& name) {
  return name == "libcuda.so" ? "The driver" : name == "libcudart.so" ? "The CUDA runtime" : name;
}

// Version 12 may be short for 12.4.127.
bool may_be_same(const std::string& one, const std::string& other) {
  return one.empty() || other.empty() || (one + ".").starts_with(other + ".") ||
         (other + ".").starts_with(one + ".");
}

std::string label_of(const Software& software, bool with_build) {
  if (!with_build) return software.version;
  return software.version + (software.version.empty() ? "" : ", ") + "build " +
         software.build_id.substr(0, 8);
}

// A preloaded library replaces any other of its name. libcuda.so must match the Linux driver
// module.
void add_test(const Outline& bad, const Software& own, const Software& good,
              Difference& difference) {
  if (good.kind == "library" && good.name != "libcuda.so" && good.path != own.path &&
      base_name(good.path) == base_name(own.path) && !bad.variables.contains("LD_PRELOAD") &&
      good.path.find_first_of(" :") == std::string::npos && is_of_gpu_stack(good.name)) {
    difference.change = "LD_PRELOAD=" + good.path;
  } else if (good.kind == "package") {
    difference.how = "Install " + good.name + "==" + good.version + " and run it again.";
  } else {
    difference.how = good.name == "libcuda.so" ? "Run it on a machine with the other driver."
                                               : "Run it with the other version.";
  }
}

void compare_versions(Comparison& comparison, const Software& a, const Software& b) {
  const bool by_build = may_be_same(a.version, b.version);
  if (by_build && (a.build_id.empty() || b.build_id.empty() || a.build_id == b.build_id)) return;
  Difference difference{
      .kind = "version",
      .subject = a.name,
      .a = label_of(a, by_build),
      .b = label_of(b, by_build),
      .text = fmt::format("{} is {} in B, and {} in A.", title_of(a.name), label_of(b, by_build),
                          label_of(a, by_build)),
      .weight = is_of_gpu_stack(a.name) ? (by_build ? 0.4 : 0.7) : (by_build ? 0.05 : 0.1),
      .may_cause = true};
  if (const Outline* bad = comparison.bad())
    add_test(*bad, bad == &comparison.a ? a : b, bad == &comparison.a ? b : a, difference);
  comparison.differences.push_back(std::move(difference));
}

// Only for packages and interposers: a run may have ended before it loaded an ordinary library.
void compare_presence(Comparison& comparison, const Software& software, const Outline& run) {
  const Outline& other = comparison.other_than(run);
  const auto has_kind = [&](const auto& entry) { return entry.second.kind == software.kind; };
  const bool is_package = software.kind == "package";
  if (!other.is_recorded || std::ranges::none_of(other.software, has_kind) ||
      !(is_package || is_interposer(software.name))) {
    return;
  }
  Difference difference{.kind = "version",
                        .subject = software.name,
                        .text = "Only " + comparison.letter_of(run) + " has " + software.name +
                                (software.version.empty() ? "" : " " + software.version) +
                                (is_package ? " installed." : " loaded."),
                        .weight = is_of_gpu_stack(software.name) ? 0.6 : 0.05,
                        .may_cause = true,
                        .how = is_package ? "Install or remove it."
                                          : "A profiler in the command, or a variable such as "
                                            "LD_PRELOAD, loads it. Change that and run again."};
  (&run == &comparison.a ? difference.a : difference.b) = software.version;
  comparison.differences.push_back(std::move(difference));
}

}  // namespace

void compare_variables(Comparison& comparison) {
  const Outline& a = comparison.a;
  const Outline& b = comparison.b;
  const bool is_complete =
      both_show(comparison, a.has_all_variables, b.has_all_variables, "its whole environment");
  for (const std::string& name : names_in(a.variables, b.variables)) {
    const std::string* in_a = find_in(a.variables, name);
    const std::string* in_b = find_in(b.variables, name);
    if (in_a != nullptr && in_b != nullptr ? *in_a == *in_b : !is_complete) continue;
    // What a job sets for itself shows only in a recording.
    if ((a.set_within.contains(name) || b.set_within.contains(name)) &&
        a.is_recorded != b.is_recorded) {
      continue;
    }
    if (is_set_by_command(name, a) || is_set_by_command(name, b)) continue;
    Difference difference{
        .kind = "variable",
        .subject = name,
        .text = name + " is " + state_of(in_b) + " in B, and " + state_of(in_a) + " in A.",
        .weight = 0.8,
        .may_cause = true};
    if (in_a != nullptr) difference.a = *in_a;
    if (in_b != nullptr) difference.b = *in_b;
    add_test(comparison, name, difference);
    if (!difference.how.empty()) difference.weight = 0.5;
    comparison.differences.push_back(std::move(difference));
  }
}

void compare_software(Comparison& comparison) {
  const auto& a = comparison.a.software;
  const auto& b = comparison.b.software;
  if (!both_show(comparison, !a.empty(), !b.empty(), "versions")) return;
  for (const std::string& name : names_in(a, b)) {
    const Software* in_a = find_in(a, name);
    const Software* in_b = find_in(b, name);
    if (in_a != nullptr && in_b != nullptr) compare_versions(comparison, *in_a, *in_b);
    if (in_a != nullptr && in_b == nullptr) compare_presence(comparison, *in_a, comparison.a);
    if (in_a == nullptr && in_b != nullptr) compare_presence(comparison, *in_b, comparison.b);
  }
}

}  // namespace cutriage::analyzer
