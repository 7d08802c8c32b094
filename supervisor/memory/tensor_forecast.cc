// The file is read, not mapped: the job may truncate it, which would raise SIGBUS.

#include "supervisor/memory/tensor_forecast.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

#include "lib/os/files.h"
#include "lib/os/units.h"
#include "lib/recording/format/process_format.h"
#include "lib/text/quantities.h"
#include "lib/text/strings.h"

namespace cutriage::supervisor::memory {
namespace {

using recording::layout::ProcessFile;
using recording::layout::TensorTable;

constexpr std::uint32_t fewest_rises = 20;

}  // namespace

std::string tensor_warning(const recording::DeviceTensors& tensors, std::uint64_t capacity,
                           const std::string& job_folder) {
  const auto& growth = tensors.growth;
  const std::uint64_t room = os::excess(capacity, tensors.peak.allocated);
  // Evaluation and generation end by themselves, and then let go of what they have gathered.
  if (!growth || tensors.oom || growth->rises < fewest_rises || capacity == 0 ||
      growth->phase == recording::Phase::evaluation ||
      growth->phase == recording::Phase::generation ||
      growth->bytes <= std::max(room, capacity / 20)) {
    return "";
  }
  const std::uint64_t steps_left = std::max<std::uint64_t>(room * growth->steps / growth->bytes, 1);
  return fmt::format(
      "warning: tensors kept on GPU {} have grown by {} in {}. If that goes on, they fill its {} "
      "in about {}. To see what grows: cutriage analyze {}",
      tensors.device, size_text(growth->bytes), counted(growth->steps, "step"), size_text(capacity),
      counted(steps_left, "more step"), job_folder);
}

std::string tensor_warning(const std::string& process_file, const std::string& job_folder) {
  static TensorTable table;
  const os::Descriptor file(
      open(process_file.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  constexpr std::size_t start = offsetof(ProcessFile, tensors);
  if (!file || !read_at(file, start, &table, offsetof(TensorTable, devices)) ||
      table.pace.step < fewest_rises || !read_at(file, start, table)) {
    return "";
  }
  for (const recording::DeviceTensors& tensors : recording::parse_tensors(table, {})) {
    using recording::layout::CudaTable;
    using recording::layout::Device;
    std::uint64_t capacity = 0;
    read_at(file,
            offsetof(ProcessFile, cuda) + offsetof(CudaTable, devices) +
                (tensors.device * sizeof(Device)) + offsetof(Device, capacity),
            capacity);
    if (std::string text = tensor_warning(tensors, capacity, job_folder); !text.empty())
      return text;
  }
  return "";
}

}  // namespace cutriage::supervisor::memory
