#include "analyzer/recordings/cuda/pending_kernels.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>
#include <ranges>
#include <set>

#include "analyzer/model/frame_names.h"
#include "lib/symbols/demangle.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t most_kernel_events = 32;

// A kernel's name shows its precision in a template argument, or as cuBLAS, cuDNN and CUTLASS spell
// it.
std::string precision_of(const std::string& name) {
  static const RE2 bfloat("(?i)bfloat16|bf16");
  static const RE2 half(
      R"(\b(__)?[Hh]alf(2|_t)?\b|(?i:fp16|float16|(^|[^a-z0-9])f16|hgemm|_h(884|1688|16816)))");
  if (RE2::PartialMatch(name, bfloat)) return "bf16";
  return RE2::PartialMatch(name, half) ? "fp16" : "";
}

// nvcc puts stubs, and a function with the kernel's own name, between the launch and the runtime.
Stack without_stubs(Stack stack, const std::string& kernel) {
  const auto is_stub = [own = short_function(kernel)](const Frame& frame) {
    return !frame.python &&
           (contains(frame.function, "_device_stub") ||
            contains(frame.function, "cudaLaunchKernel") || short_function(frame.function) == own);
  };
  stack.erase(stack.begin(), std::ranges::find_if(std::views::reverse(stack), is_stub).base());
  return stack;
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

int suspicion_of(const std::string& name) {
  static const RE2 indexes(
      "(?i)index|gather|scatter|embedding|nll_loss|take_put|radix|histogram|bincount");
  static const RE2 of_vendor(
      R"(\b(at|at_cuda_detail|torch|gloo|c10d|cub|thrust|cutlass\w*|cudnn\w*|cublas\w*|pytorch_flash|Eigen|tensorflow|xla|stream_executor)::|)"
      R"(^(nccl|triton_|sm\d+_|nvjet|cutlass|cudnn|cublas|fmha_|gemv|gemm|maxwell_|volta_|turing_|ampere_)|)"
      // Those of PyTorch 2.16 that are in no named namespace
      R"(^(softmax_warp_|indexing_backward_kernel|elementwise_kernel_with_index|compute_cuda_kernel$|multimem_|(one|two)_shot_all_reduce)|)"
      R"(fusion|^wrapped_)");
  if (name.empty() || name.starts_with("(a CUDA")) return 0;
  // An extension's kernel has PyTorch's types among its parameters.
  const std::string own = short_function(name);
  if (!RE2::PartialMatch(own, of_vendor)) return 2;
  // A collective that gathers or scatters indexes nothing, and IndexType is a template's word.
  return !own.starts_with("nccl") && RE2::PartialMatch(own, indexes) ? 1 : 0;
}

std::vector<PendingKernel> pending_kernels_of(const recording::Process& process,
                                              const std::vector<recording::NumberedStack>& sites) {
  std::vector<PendingKernel> kernels;
  std::map<std::string_view, std::size_t> places;  // by mangled name
  std::vector<std::uint32_t> last_sites;
  const auto entry_for = [&](std::string_view symbol,
                             const recording::PendingLaunch& launch) -> PendingKernel& {
    const auto [place, is_new] = places.try_emplace(symbol, kernels.size());
    if (is_new) {
      const std::string name = symbols::demangle_symbol(std::string(symbol));
      kernels.push_back({.name = name,
                         .precision = precision_of(name),
                         .suspicion = suspicion_of(name),
                         .stack = without_stubs(stack_numbered(sites, launch.site), name)});
      last_sites.push_back(launch.site);
    }
    PendingKernel& kernel = kernels[place->second];
    if (launch.has_other_sites || launch.site != last_sites[place->second])
      kernel.has_other_lines = true;
    return kernel;
  };
  for (const recording::PendingLaunch& launch : std::views::reverse(process.cuda.pending)) {
    if (launch.graph == 0) {
      PendingKernel& kernel = entry_for(launch.kernel, launch);
      kernel.launches += launch.launches;
      kernel.finished += launch.finished ? launch.launches : 0;
      continue;
    }
    for (const recording::GraphKernel& each :
         std::views::reverse(process.cuda.graphs.at(launch.graph))) {
      PendingKernel& kernel =
          entry_for(each.name.empty() ? "(a CUDA graph)" : std::string_view(each.name), launch);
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
  std::vector<PendingKernel> kernels = pending_kernels_of(process, events.stacks().sites);
  if (kernels.empty()) return;
  Fields& fields = events.add("pending_work", process.created_ns, "").fields;
  fields["overview"] = pending_summary(process);
  fields["unnamed"] = static_cast<double>(process.cuda.earlier_pending);
  fields["cleared"] = static_cast<double>(std::erase_if(kernels, has_finished));
  fields["half"] = static_cast<double>(launches_in(kernels, "any") - launches_in(kernels, ""));
  if (process.cuda_errors.kept.empty() && process.crashes.empty()) return;
  std::ranges::stable_sort(kernels, std::greater(), &PendingKernel::suspicion);
  kernels.resize(std::min(kernels.size(), most_kernel_events));
  // An event has only the short name, which the instances of one template share.
  const auto has_namesake_elsewhere = [&](const PendingKernel& kernel) {
    return std::ranges::any_of(kernels, [&](const PendingKernel& other) {
      return short_function(other.name) == short_function(kernel.name) &&
             !std::ranges::equal(other.stack, kernel.stack, {}, &Frame::line, &Frame::line);
    });
  };
  for (const PendingKernel& kernel : kernels) {
    Event& event = events.add("pending_kernel", process.created_ns, "");
    event.fields.insert(
        {{"name", short_function(kernel.name)},
         {"suspicion", static_cast<double>(kernel.suspicion)},
         {"has_other_lines", kernel.has_other_lines || has_namesake_elsewhere(kernel)}});
    event.stack = kernel.stack;
  }
}

}  // namespace cutriage::analyzer
