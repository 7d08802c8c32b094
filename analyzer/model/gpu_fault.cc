#include "analyzer/model/gpu_fault.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <limits>

#include "analyzer/model/event_fields.h"
#include "analyzer/model/frame_names.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {

void describe_gpu_fault(const GpuFault& fault, Event& event) {
  Fields& fields = event.fields;
  fields["exception"] = fault.exception;
  if (!fault.kernel.empty()) {
    fields["kernel_name"] = fault.kernel;
    fields["bad_kernel"] = short_function(fault.kernel);
  }
  if (!fault.file.empty() && fault.line > 0) {
    fields["kernel_file"] = fault.file;
    fields["kernel_line"] = static_cast<double>(fault.line);
  }
  if (fault.block) fields["block"] = fmt::to_string(fmt::join(*fault.block, ","));
  if (fault.thread) fields["thread"] = fmt::to_string(fmt::join(*fault.thread, ","));
}

GpuFault gpu_fault_of(const Event& event) {
  return {.exception = text_field(event, "exception"),
          .kernel = text_field(event, "kernel_name"),
          .file = text_field(event, "kernel_file"),
          .line = static_cast<int>(number_of(event, "kernel_line").value_or(0)),
          .block = parse_gpu_index(text_field(event, "block")),
          .thread = parse_gpu_index(text_field(event, "thread"))};
}

GpuFault::Index parse_gpu_index(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ',');
  GpuFault::Index::value_type index{};
  if (parts.size() != index.size()) return std::nullopt;
  for (std::size_t i = 0; i < index.size(); ++i) {
    const auto number = whole_number(parts[i]);
    if (!number || *number > std::numeric_limits<std::uint32_t>::max()) return std::nullopt;
    index[i] = *number;
  }
  return index;
}

}  // namespace cutriage::analyzer
