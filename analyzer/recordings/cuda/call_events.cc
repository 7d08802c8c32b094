#include "analyzer/recordings/cuda/call_events.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "analyzer/model/frame_names.h"
#include "analyzer/recordings/cuda/pending_kernels.h"
#include "lib/symbols/demangle.h"
#include "lib/text/quantities.h"

namespace cutriage::analyzer {
namespace {

using recording::ErrorDetail;
using recording::Failure;

constexpr int out_of_memory = 2;
constexpr std::array purposes{"", "probe", "allocate", "pin", "free", "launch", "wait", "context"};
constexpr std::array pointer_states{"", "live", "freed", "inside", "foreign"};

std::string kernel_label(const std::string& mangled) {
  return short_function(symbols::demangle_symbol(mangled));
}

std::string call_text(const recording::Call& call) {
  std::vector<std::string> arguments;
  if (!call.kernel.empty()) arguments.push_back(kernel_label(call.kernel));
  for (const auto& [name, value] : call.arguments) {
    constexpr std::uint64_t lowest_address = 4096;
    const std::string number =
        value < lowest_address ? std::to_string(value) : fmt::format("{:#x}", value);
    arguments.push_back(name == "bytes" ? format_size(static_cast<double>(value))
                                        : fmt::format("{} {}", name, number));
  }
  return fmt::format("{}({})", call.function, fmt::join(arguments, ", "));
}

// An error's last line only repeats its code. The one before may give a reason.
std::string reason_in(const std::vector<std::string>& log) {
  const std::string line = log.size() > 1 ? log[log.size() - 2] : "";
  return line.find("Returning ") == std::string::npos ? line : "";
}

void add_error(ProcessEvents& events, const Failure& error, bool is_last_oom) {
  const recording::Process& process = events.process();
  const ErrorDetail detail = detail_of(process, error);
  std::string outcome = fmt::format("returned error {}", error.error);
  if (detail.pointer != 0) outcome = fmt::format("of {:#x} {}", detail.pointer, outcome);
  if (detail.repeats != 0) outcome += fmt::format(", and so did {} later calls", detail.repeats);
  Event& event = events.add_failure(is_last_oom ? "device_oom" : "cuda_error", error, outcome,
                                    events.stacks().cuda_errors);
  Fields& fields = event.fields;
  // An allocator that fails and tries again has got past its first failure.
  const bool tried_again =
      !is_last_oom && error.error == out_of_memory && detail.purpose != recording::Purpose::pin;
  fields["recovered"] = error.recovered || tried_again;
  fields["purpose"] = std::string(purposes.at(static_cast<std::size_t>(detail.purpose)));
  fields["device"] = static_cast<double>(detail.device);
  fields["launches_after"] = static_cast<double>(process.cuda.launches - detail.launches);
  const std::string reason = reason_in(process.cuda.driver_log);
  if (&error == &process.cuda_errors.kept.back() && !reason.empty()) {
    event.quotes.push_back({"the driver's log: " + reason, event.quotes.front().source});
  }
  if (is_last_oom) return;
  fields["code"] = static_cast<double>(error.error);
  if (recording::is_kernels_fault(error.error, error.runtime_version)) {
    const auto blocking = process.environment.find("CUDA_LAUNCH_BLOCKING");
    const bool ran_alone = blocking != process.environment.end() && blocking->second == "1";
    const std::string kernel =
        ran_alone ? kernel_label(detail.kernel) : only_unfinished_kernel(process);
    if (!kernel.empty()) fields["bad_kernel"] = kernel;
    if (std::string few = few_unfinished_kernels(process); !few.empty())
      fields["unfinished_kernels"] = std::move(few);
  }
  fields["pointer"] =
      std::string(pointer_states.at(static_cast<std::size_t>(detail.pointer_state)));
  if (!detail.kernel.empty()) fields["launching"] = kernel_label(detail.kernel);
  if (detail.exit_code) fields["exiting_with"] = static_cast<double>(*detail.exit_code);
  if (error.runtime_version != 0)
    fields["runtime_version"] = static_cast<double>(error.runtime_version);
  if (detail.block_site != 0) {
    events.add("misused_block", error.time_ns, "").stack =
        stack_numbered(events.stacks().sites, detail.block_site);
  }
}

}  // namespace

std::string call_in_flight(const recording::Process& process, int tid) {
  std::string text;
  for (const recording::Call& call : process.calls) {
    if (call.tid == tid) text = call.result ? "" : call_text(call);
  }
  const std::string pending = text.empty() ? "" : pending_summary(process);
  return pending.empty() ? text : text + ", after " + pending;
}

ErrorDetail detail_of(const recording::Process& process, const Failure& error) {
  const auto found = process.cuda.errors.find(error.number);
  return found != process.cuda.errors.end() ? found->second
                                            : ErrorDetail{.launches = process.cuda.launches};
}

const Failure* last_device_oom(const recording::Process& process) {
  const Failure* last = nullptr;
  for (const Failure& error : process.cuda_errors.kept) {
    if (error.error == out_of_memory &&
        detail_of(process, error).purpose != recording::Purpose::pin)
      last = &error;
  }
  return last;
}

void add_call_events(ProcessEvents& events) {
  const Failure* oom = last_device_oom(events.process());
  for (const Failure& error : events.process().cuda_errors.kept)
    add_error(events, error, &error == oom);
  add_pending_work(events);
  if (const auto site = events.process().cuda.capture_site) {
    events.add("graph_capture", events.process().created_ns, "").stack =
        stack_numbered(events.stacks().sites, *site);
  }
}

}  // namespace cutriage::analyzer
