#include "analyzer/reports/gpu_text.h"

#include <re2/re2.h>

#include <algorithm>

#include "analyzer/reports/holder_text.h"
#include "lib/text/plain_text.h"
#include "lib/text/quantities.h"
#include "lib/text/regex.h"

namespace cutriage::analyzer {
namespace {

using Lines = std::vector<std::string>;

constexpr std::size_t most_gpu_rows = 4;

const Process* failed_process(const Report& report) {
  const auto found = std::ranges::find_if(report.processes, [&](const Process& process) {
    return process.origin.pid == report.first_failure.pid &&
           (!process.calls.empty() || !process.devices.empty());
  });
  return found != report.processes.end() ? &*found : nullptr;
}

// The one that it ran out of, or else the one that it had most of.
const DeviceMemory* failed_device(const Report& report) {
  const Process* process = failed_process(report);
  if (process == nullptr || process->devices.empty()) return nullptr;
  return &*std::ranges::max_element(process->devices, {}, [](const DeviceMemory& device) {
    return std::pair(device.ran_out, device.live);
  });
}

// Template arguments say what a kernel does, so namespaces give way instead.
std::string brief_name(std::string name) {
  static const RE2 noise(R"(^void |\(anonymous namespace\)::|\b[a-z_]\w*::)");
  RE2::GlobalReplace(&name, noise, "");
  if (!name.ends_with(')') || name.starts_with('('))
    return name.empty() ? "(no name is known)" : name;
  std::size_t end = name.size();
  for (int depth = 0; end > 0 && (depth > 0 || end == name.size());) {
    --end;
    depth += (name[end] == ')' ? 1 : 0) - (name[end] == '(' ? 1 : 0);
  }
  return name.substr(0, end);
}

Lines first_rows(Lines lines) {
  if (lines.size() <= most_gpu_rows + 1) return lines;
  const std::size_t more = lines.size() - most_gpu_rows;
  lines.resize(most_gpu_rows);
  lines.push_back("and " + std::to_string(more) + " more, with --format json");
  return lines;
}

}  // namespace

bool is_only_leftovers(const DeviceMemory& device) {
  return !device.ran_out && device.live < device.peak / 2;
}

Lines device_holder_lines(const Report& report, std::size_t width) {
  const DeviceMemory* device = failed_device(report);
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
    const std::string size =
        sharer.bytes ? format_size(static_cast<double>(*sharer.bytes)) + "  " : "";
    const std::string whose = sharer.in_job          ? "of this job"
                              : sharer.owner.empty() ? "which cannot be seen from here"
                                                     : "of " + sharer.owner;
    std::string line = size;
    line.append("pid ").append(std::to_string(sharer.pid)).append(" ").append(whose);
    if (!sharer.command.empty()) line.append(": ").append(sharer.command);
    lines.push_back(shorten(printable(line), width));
  }
  return first_rows(lines);
}

Lines kernel_lines(const Report& report, std::size_t width) {
  const Process* process = failed_process(report);
  if (process == nullptr) return {};
  std::vector<PendingKernel> kernels = process->pending_kernels;
  std::ranges::stable_partition(
      kernels, [](const PendingKernel& each) { return each.finished < each.launches; });
  Lines lines;
  for (const PendingKernel& kernel : kernels) {
    std::string marks;
    if (kernel.launches > 1) marks += ", " + std::to_string(kernel.launches) + " times";
    if (!kernel.precision.empty()) marks += ", " + kernel.precision;
    if (kernel.in_graph) marks += ", in a graph";
    if (kernel.finished == kernel.launches) marks += ", finished";
    if (!marks.empty()) marks = "  [" + marks.substr(2) + "]";
    lines.push_back(shorten(printable(brief_name(kernel.name)), width - marks.size()) + marks);
  }
  return first_rows(lines);
}

}  // namespace cutriage::analyzer
