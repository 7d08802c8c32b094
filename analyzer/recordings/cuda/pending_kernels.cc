#include "analyzer/recordings/cuda/pending_kernels.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <ranges>
#include <set>

#include "analyzer/model/frame_names.h"
#include "lib/symbols/demangle.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// A kernel's name shows its precision in a template argument, or as cuBLAS, cuDNN and CUTLASS spell
// it.
std::string precision_of(const std::string& name) {
  static const RE2 bfloat("(?i)bfloat16|bf16");
  static const RE2 half(
      R"(\b(__)?[Hh]alf(2|_t)?\b|(?i:fp16|float16|(^|[^a-z0-9])f16|hgemm|_h(884|1688|16816)))");
  if (RE2::PartialMatch(name, bfloat)) return "bf16";
  return RE2::PartialMatch(name, half) ? "fp16" : "";
}

std::uint64_t launches_in(const std::vector<PendingKernel>& kernels, std::string_view precision) {
  std::uint64_t count = 0;
  for (const PendingKernel& kernel : kernels) {
    if (precision == "any" || kernel.precision == precision) count += kernel.launches;
  }
  return count;
}

bool has_finished(const PendingKernel& kernel) { return kernel.finished == kernel.launches; }

}  // namespace

std::vector<PendingKernel> pending_kernels_of(const recording::Process& process) {
  std::vector<PendingKernel> kernels;
  std::map<std::string_view, std::size_t> places;  // by mangled name
  const auto entry_for = [&](std::string_view symbol) -> PendingKernel& {
    const auto [place, is_new] = places.try_emplace(symbol, kernels.size());
    if (is_new) {
      const std::string name = symbols::demangle_symbol(std::string(symbol));
      kernels.push_back({name, precision_of(name)});
    }
    return kernels[place->second];
  };
  for (const recording::PendingLaunch& launch : std::views::reverse(process.cuda.pending)) {
    if (launch.graph == 0) {
      PendingKernel& kernel = entry_for(launch.kernel);
      kernel.launches += launch.launches;
      kernel.finished += launch.finished ? launch.launches : 0;
      continue;
    }
    for (const recording::GraphKernel& each :
         std::views::reverse(process.cuda.graphs.at(launch.graph))) {
      PendingKernel& kernel =
          entry_for(each.name.empty() ? "(a CUDA graph)" : std::string_view(each.name));
      kernel.launches += launch.launches * each.nodes;
      kernel.in_graph = !each.name.empty();
    }
  }
  return kernels;
}

std::string pending_summary(const recording::Process& process) {
  const std::vector<PendingKernel> kernels = pending_kernels_of(process);
  const std::uint64_t count = launches_in(kernels, "any") + process.cuda.earlier_pending;
  if (count == 0) return "";
  std::string text = counted(count, "kernel");
  for (const std::string precision : {"fp16", "bf16"}) {
    const std::uint64_t some = launches_in(kernels, precision);
    if (some == 0) continue;
    text += process.cuda.earlier_pending != 0 ? ", at least " : ", ";
    text += (count == 1 ? "in " : fmt::format("{} of them ", some)) + precision;
  }
  return text;
}

std::string only_unfinished_kernel(const recording::Process& process) {
  std::vector<PendingKernel> kernels = pending_kernels_of(process);
  std::erase_if(kernels, has_finished);
  const bool is_sure = kernels.size() == 1 && process.cuda.earlier_pending == 0 &&
                       !kernels.front().name.starts_with('(');
  return is_sure ? short_function(kernels.front().name) : "";
}

std::string few_unfinished_kernels(const recording::Process& process) {
  constexpr std::size_t few = 8;
  std::set<std::string> names;
  for (const PendingKernel& kernel : pending_kernels_of(process)) {
    if (!has_finished(kernel) && !kernel.name.empty()) names.insert(short_function(kernel.name));
  }
  return names.size() <= few ? fmt::to_string(fmt::join(names, "\n")) : "";
}

void add_pending_work(ProcessEvents& events) {
  const recording::Process& process = events.process();
  std::vector<PendingKernel> kernels = pending_kernels_of(process);
  if (kernels.empty()) return;
  Fields& fields = events.add("pending_work", process.created_ns, "").fields;
  fields["overview"] = pending_summary(process);
  fields["cleared"] = static_cast<double>(std::erase_if(kernels, has_finished));
  fields["half"] = static_cast<double>(launches_in(kernels, "any") - launches_in(kernels, ""));
}

}  // namespace cutriage::analyzer
