#include "confirm/run/kernel_fault.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/model/event_fields.h"
#include "analyzer/model/frame_names.h"
#include "analyzer/model/report.h"
#include "analyzer/rulebook/frame_kinds.h"
#include "lib/text/strings.h"

namespace cutriage::confirm {
namespace {

std::string launching_line(const analyzer::Stack& stack) {
  const analyzer::Frame* frame = analyzer::telling_frame(stack);
  if (frame == nullptr || frame->file.empty() || frame->line <= 0) return "";
  return fmt::format("{} ({})", analyzer::frame_label(*frame), analyzer::frame_place(*frame));
}

void add_launch(const analyzer::PendingKernel& kernel, KernelFault& fault) {
  fault.has_several_launches = kernel.has_other_lines;
  if (!kernel.has_other_lines) fault.launch = launching_line(kernel.stack);
}

KernelFault fault_in_dump(const analyzer::GpuFault& dumped, const analyzer::Process& process) {
  KernelFault fault{.kernel = analyzer::short_function(dumped.kernel)};
  if (dumped.line > 0) fault.source = fmt::format("{}:{}", base_name(dumped.file), dumped.line);
  // The whole name, since one template serves many of a library's operations.
  const auto pending =
      std::ranges::find(process.pending_kernels, dumped.kernel, &analyzer::PendingKernel::name);
  if (pending != process.pending_kernels.end()) add_launch(*pending, fault);
  return fault;
}

KernelFault fault_in_error(const analyzer::Event& error, const analyzer::Process& process,
                           bool is_blocking) {
  KernelFault fault{.kernel = text_field(error, "bad_kernel")};
  if (is_blocking && !text_field(error, "launching").empty()) {
    fault.launch = launching_line(error.stack);
    return fault;
  }
  // The error names a kernel only if no other is unfinished.
  const auto pending = std::ranges::find_if(process.pending_kernels, [&](const auto& each) {
    return each.finished < each.launches && analyzer::short_function(each.name) == fault.kernel;
  });
  if (pending != process.pending_kernels.end()) add_launch(*pending, fault);
  return fault;
}

}  // namespace

KernelFault kernel_fault_in(const analyzer::Evidence& evidence, const analyzer::Report& report) {
  if (report.diagnoses.empty() || !report.diagnoses.front().cause.starts_with("kernel.")) return {};
  const auto has_failed = [&](const analyzer::Origin& origin) {
    const analyzer::Origin& first = report.first_failure;
    return !first.pid || origin.pid == first.pid;
  };
  const auto blocking = evidence.environment.find("CUDA_LAUNCH_BLOCKING");
  for (const analyzer::Process& process : report.processes) {
    if (!has_failed(process.origin)) continue;
    if (process.gpu_fault && !process.gpu_fault->kernel.empty())
      return fault_in_dump(*process.gpu_fault, process);
    const auto error = std::ranges::find_if(evidence.events, [&](const analyzer::Event& event) {
      return event.kind == "cuda_error" && event.origin.pid == process.origin.pid &&
             !text_field(event, "bad_kernel").empty();
    });
    if (error != evidence.events.end())
      return fault_in_error(*error, process,
                            blocking != evidence.environment.end() && blocking->second == "1");
  }
  return {};
}

KernelFault combined(const KernelFault& earlier, const KernelFault& later) {
  if (later.kernel.empty()) return earlier;
  if (later.kernel != earlier.kernel) return later;
  KernelFault both = later.launch.empty() && !earlier.launch.empty() ? earlier : later;
  both.source = later.source.empty() ? earlier.source : later.source;
  return both;
}

bool is_located(const KernelFault& fault) {
  return !fault.launch.empty() || (!fault.source.empty() && !fault.has_several_launches);
}

std::string fault_text(const KernelFault& fault) {
  std::string text = "kernel " + fault.kernel;
  if (!fault.source.empty()) text += ", at " + fault.source;
  if (!fault.launch.empty()) text += ", launched in " + fault.launch;
  return fault.has_several_launches ? text + ", which several lines launched" : text;
}

}  // namespace cutriage::confirm
