// The GPU, the CUDA calls and the kernels of the process that failed first.

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "analyzer/model/frame_names.h"
#include "analyzer/reports/content/content.h"
#include "analyzer/rulebook/frame_kinds.h"
#include "lib/symbols/demangle.h"
#include "lib/text/quantities.h"
#include "lib/text/regex.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t most_gpu_rows = 4;

// The GPU that the process ran out of, or else the GPU that it used most.
const DeviceMemory* failed_device(const Report& report) {
  const Process* process = first_failed_process(report);
  if (process == nullptr || process->devices.empty()) return nullptr;
  return &*std::ranges::max_element(process->devices, {}, [](const DeviceMemory& device) {
    return std::pair(device.ran_out, device.live);
  });
}

// Template arguments say what a kernel does, so only namespaces and parameters are dropped.
std::string brief_name(std::string name) {
  static const RE2 noise(R"(^void |\(anonymous namespace\)::|\b[a-z_]\w*::)");
  RE2::GlobalReplace(&name, noise, "");
  if (!name.ends_with(')') || name.starts_with('('))
    return name.empty() ? "(unknown kernel)" : name;
  std::size_t end = name.size();
  for (int depth = 0; end > 0 && (depth > 0 || end == name.size());) {
    --end;
    depth += (name[end] == ')' ? 1 : 0) - (name[end] == '(' ? 1 : 0);
  }
  return name.substr(0, end);
}

std::string launching_place(const PendingKernel& kernel) {
  const Frame* frame = telling_frame(kernel.stack);
  if (frame == nullptr) return "";
  return frame_place(*frame) + (kernel.has_other_lines ? " and elsewhere" : "");
}

// One row too many takes no more room than the line that would replace it.
Lines first_rows(const Lines& lines) {
  return lines.size() <= most_gpu_rows + 1 ? lines : at_most(lines, most_gpu_rows);
}

std::string arguments_of(const recording::Call& call) {
  constexpr std::uint64_t lowest_address = 4096;
  std::string text = brief(short_function(symbols::demangle_symbol(call.kernel)), 120);
  for (const auto& [name, value] : call.arguments) {
    add_to_list(text, name == "bytes"          ? size_text(value)
                      : value < lowest_address ? fmt::format("{} {}", name, value)
                                               : fmt::format("{} {:#x}", name, value));
  }
  return text;
}

std::string result_of(const recording::Call& call) {
  if (!call.result) return "in flight";
  return *call.result == 0 ? "ok" : fmt::format("failed (error code {})", *call.result);
}

}  // namespace

bool is_only_leftovers(const DeviceMemory& device) {
  return !device.ran_out && !device.tensors && device.live < device.peak / 2;
}

Lines failed_gpu_lines(const Report& report, std::size_t /*width*/) {
  const DeviceMemory* device = failed_device(report);
  return device == nullptr ? Lines() : gpu_part_lines(*device);
}

Lines device_holder_lines(const Report& report, std::size_t width) {
  const DeviceMemory* device = failed_device(report);
  if (device != nullptr && device->tensors && is_mostly_tensors(*device))
    return tensor_lines(device->tensors->sites, width);
  if (device == nullptr || is_only_leftovers(*device)) return {};
  std::vector<MemorySite> sites = device->sites;
  std::erase_if(sites, [](const MemorySite& site) { return site.kind == "pinned"; });
  return holder_lines({{.host_sites = sites}}, width);
}

Lines sharer_lines(const Report& report, std::size_t width) {
  const DeviceMemory* device = failed_device(report);
  if (device == nullptr) return {};
  Lines lines;
  for (const DeviceSharer& sharer : device->sharers) {
    const std::string size = sharer.bytes ? size_text(*sharer.bytes) + "  " : "";
    const std::string whose = sharer.in_job          ? "of this job"
                              : sharer.owner.empty() ? "which cannot be seen from here"
                                                     : "of " + sharer.owner;
    std::string line = fmt::format("{}pid {} {}", size, sharer.pid, whose);
    if (!sharer.command.empty()) line.append(": ").append(sharer.command);
    lines.push_back(brief(line, width));
  }
  return first_rows(lines);
}

Lines kernel_lines(const Report& report, std::size_t width) {
  const Process* process = first_failed_process(report);
  // Once a GPU core dump names the kernel, no other is in doubt.
  if (process == nullptr || (process->gpu_fault && !process->gpu_fault->kernel.empty())) return {};
  std::vector<PendingKernel> kernels = process->pending_kernels;
  std::ranges::stable_sort(kernels, std::greater(), &PendingKernel::suspicion);
  std::ranges::stable_partition(
      kernels, [](const PendingKernel& each) { return each.finished < each.launches; });
  Lines lines;
  for (const PendingKernel& kernel : kernels) {
    std::string marks;
    if (kernel.launches > 1) marks += fmt::format(", {} times", kernel.launches);
    if (!kernel.precision.empty()) marks += ", " + kernel.precision;
    if (kernel.in_graph) marks += ", in a graph";
    if (kernel.finished == kernel.launches) marks += ", finished";
    if (!marks.empty()) marks = "  [" + marks.substr(2) + "]";
    if (const std::string place = launching_place(kernel); !place.empty())
      marks += "  from " + brief(place, width / 3 + 8);
    lines.push_back(brief(brief_name(kernel.name), width - marks.size()) + marks);
  }
  return first_rows(lines);
}

Table pending_kernels(const Process& process) {
  Table table{{{"Kernel", Column::code},
               {"Precision"},
               {"Launches", Column::number},
               {"Seen to finish", Column::number},
               {"Launched from", Column::code}}};
  for (const PendingKernel& kernel : process.pending_kernels) {
    if (table.rows.size() == most_items) break;
    table.rows.push_back({kernel.name.empty() ? "(unknown kernel)" : brief(kernel.name, 200),
                          kernel.precision, fmt::to_string(kernel.launches),
                          kernel.finished == 0 ? "" : fmt::to_string(kernel.finished),
                          launching_place(kernel)});
  }
  return table;
}

Table last_calls(const Process& process, std::size_t most) {
  std::vector<recording::Call> calls = process.calls;
  std::ranges::stable_sort(calls, {}, &recording::Call::time_ns);
  const bool has_threads = std::ranges::any_of(
      calls, [&](const recording::Call& call) { return call.tid != calls.front().tid; });
  Table table{
      {{"Call", Column::code}, {"Result"}, {"Arguments", Column::code}, {"When", Column::number}}};
  if (has_threads) table.columns.push_back({"Thread", Column::number});
  for (auto call = calls.rbegin(); call != calls.rend() && table.rows.size() < most; ++call) {
    const std::uint64_t before = calls.back().time_ns - call->time_ns;
    table.rows.push_back({call->function, result_of(*call), arguments_of(*call),
                          table.rows.empty() ? "last" : duration_text(before) + " earlier",
                          fmt::to_string(call->tid)});
  }
  return table;
}

Parts call_parts(const Report& report) {
  constexpr std::size_t most_calls = 10;
  const Process* process = first_failed_process(report);
  if (process == nullptr || process->calls.empty()) return {};
  return {last_calls(*process, most_calls), pending_kernels(*process)};
}

}  // namespace cutriage::analyzer
