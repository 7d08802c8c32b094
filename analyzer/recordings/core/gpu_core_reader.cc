#include "analyzer/recordings/core/gpu_core_reader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "analyzer/model/frame_names.h"
#include "analyzer/model/gpu_fault.h"
#include "analyzer/recordings/cuda/pending_kernels.h"
#include "analyzer/recordings/or_note.h"
#include "lib/os/files.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/store/run_folder.h"
#include "lib/symbols/gpu/exceptions.h"
#include "lib/symbols/gpu/gpu_core.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// Only --gpu-core's names are known to hold a pid.
std::optional<int> pid_in_dump_name(const std::string& path) {
  const std::string name = fs::path(path).stem();
  if (!name.starts_with(recording::gpu_core_prefix)) return std::nullopt;
  const auto pid = whole_number(name.substr(recording::gpu_core_prefix.size()));
  if (!pid || *pid > std::numeric_limits<int>::max()) return std::nullopt;
  return static_cast<int>(*pid);
}

void describe_dump(const symbols::GpuCore& core, const std::string& name, Event& event) {
  GpuFault fault{.exception = symbols::gpu_exception_name(core.exception),
                 .kernel = core.kernel,
                 .block = core.block,
                 .thread = core.thread};
  for (const symbols::DeviceFrame& frame : core.stack) {
    event.stack.push_back({{.address = frame.address,
                            .function = frame.function,
                            .file = frame.file,
                            .line = frame.line,
                            .inlined = frame.inlined}});
    if (core.is_exact && fault.line == 0) {
      fault.file = frame.file;
      fault.line = frame.line;
    }
  }
  describe_gpu_fault(fault, event);
  event.fields["path"] = name;
  event.fields["is_exact"] = core.is_exact;
  event.fields["faulted_threads"] = static_cast<double>(core.faulted_threads);
  std::string text = fault.exception;
  if (core.block && core.thread) {
    text += fmt::format(" in block ({}), thread ({})", fmt::join(*core.block, ","),
                        fmt::join(*core.thread, ","));
  }
  event.quotes.push_back({text, name});
}

// None, with a note, for a dump that holds no exception.
std::optional<symbols::GpuCore> read_fault(int fd, const std::string& name, Evidence& evidence) {
  symbols::GpuCore core = symbols::read_gpu_core(fd, name);
  if (core.exception != 0) return core;
  evidence.notes.push_back(fmt::format(
      "The GPU core dump {} holds no exception{}. Either it was taken on request, or the warps "
      "that faulted had exited, and the driver is older than 555.",
      name, core.kernel.empty() ? "" : "; kernel " + short_function(core.kernel) + " was running"));
  return std::nullopt;
}

// The driver writes the dump before the process hears of the fault.
std::uint64_t time_of_fault(const ProcessEvents& process, const TimedEvents& events) {
  std::uint64_t time_ns = process.end_ns();
  for (const auto& [time, event] : events) {
    const bool tells = event.kind == "crash" || event.fields.contains("bad_kernel") ||
                       event.fields.contains("unfinished_kernels");
    if (tells && event.origin.pid == process.process().pid) time_ns = std::min(time_ns, time);
  }
  return std::max<std::uint64_t>(time_ns, 1) - 1;
}

// Matched by its whole name, since one template serves many of a library's operations.
void add_launch_of(const std::string& kernel, ProcessEvents& owner) {
  const std::vector<PendingKernel> pending =
      pending_kernels_of(owner.process(), owner.stacks().sites);
  const auto found = std::ranges::find(pending, kernel, &PendingKernel::name);
  if (kernel.empty() || found == pending.end()) return;
  Event& event = owner.add("pending_kernel", owner.process().created_ns, "");
  event.fields.insert({{"name", short_function(kernel)},
                       {"has_other_lines", found->has_other_lines},
                       {"is_dumped", true}});
  event.stack = found->stack;
}

}  // namespace

void read_gpu_core(int fd, const std::string& name, Evidence& evidence) {
  const auto core = read_fault(fd, name, evidence);
  if (!core) return;
  Event event{.kind = gpu_fault_kind, .origin = {.pid = pid_in_dump_name(name)}, .recorded = true};
  describe_dump(*core, name, event);
  evidence.events.push_back(std::move(event));
}

void add_gpu_cores(const fs::path& folder, std::span<ProcessEvents> processes, TimedEvents& events,
                   Evidence& evidence) {
  if (folder.empty()) return;
  for (const fs::path& path : recording::files_with_suffix(folder, recording::gpu_core_suffix)) {
    const std::optional<int> pid = pid_in_dump_name(path);
    evidence.events.push_back(
        {.kind = "gpu_core", .fields = {{"path", path.string()}}, .recorded = true});
    if (pid) evidence.events.back().fields["process"] = static_cast<double>(*pid);
    // After an exec, a pid has several recordings.
    const auto owner = std::ranges::find_if(processes, [&](const ProcessEvents& each) {
      return each.process().pid == pid && each.process().cuda.used;
    });
    or_note(evidence.notes, [&] {
      const os::Descriptor file = os::open_for_reading(path);
      if (owner == processes.end()) {
        read_gpu_core(file.get(), path, evidence);
      } else if (const auto core = read_fault(file.get(), path, evidence)) {
        describe_dump(*core, path, owner->add(gpu_fault_kind, time_of_fault(*owner, events), ""));
        add_launch_of(core->kernel, *owner);
      }
    });
  }
}

}  // namespace cutriage::analyzer
