#include "analyzer/recordings/cuda/call_events.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "analyzer/model/frame_names.h"
#include "analyzer/recordings/cuda/error_texts.h"
#include "analyzer/recordings/cuda/pending_kernels.h"
#include "lib/symbols/demangle.h"
#include "lib/text/quantities.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

using recording::ErrorDetail;
using recording::Failure;

constexpr int out_of_memory = 2;
constexpr std::array purposes{"", "probe", "allocate", "pin", "free", "launch", "wait", "context"};
constexpr std::array pointer_states{"", "live", "freed", "inside", "foreign"};
constexpr std::array actions{"subscribe", "leave", "start", "stop", "start-range", "stop-range"};
constexpr std::array back_end_states{"",        "no-driver", "not-installed", "no-cupti",
                                     "refused", "gave-way",  "running"};

// The usual reasons for which CUPTI refuses a client, from cupti_result.h. Empty for any other.
std::string_view cupti_error_text(int result) {
  if (result == 35) return "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES";
  return result == 39 ? "CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED" : "";
}

std::string outcome_text(int code, std::string_view meaning) {
  return meaning.empty() ? fmt::format("failed with error {}", code)
                         : fmt::format("failed: {} ({})", meaning, code);
}

std::string kernel_label(const std::string& mangled) {
  return short_function(symbols::demangle_symbol(mangled));
}

std::string call_text(const recording::Call& call) {
  std::vector<std::string> arguments;
  if (!call.kernel.empty()) arguments.push_back(kernel_label(call.kernel));
  for (const auto& [name, value] : call.arguments) {
    constexpr std::uint64_t lowest_address = 4096;
    const std::string number =
        value < lowest_address ? fmt::format("{}", value) : fmt::format("{:#x}", value);
    arguments.push_back(name == "bytes" ? size_text(value) : fmt::format("{} {}", name, number));
  }
  return fmt::format("{}({})", call.function, join(arguments, ", "));
}

// The last line of the driver's log only repeats the error code. The line before may say why.
std::string reason_in(const std::vector<std::string>& log) {
  const std::string line = log.size() > 1 ? log[log.size() - 2] : "";
  return contains(line, "Returning ") ? "" : line;
}

// Whether the process launched no kernel, freed nothing before this OOM, and got no memory after
// it.
bool has_never_worked(const recording::Process& process, const Failure& oom) {
  return process.cuda.launches == 0 &&
         std::ranges::none_of(process.calls, [&](const recording::Call& call) {
           const std::string name = lower_case(call.function);
           return call.result == 0 &&
                  (call.time_ns < oom.time_ns
                       ? contains(name, "free")
                       : contains(name, "alloc") || contains(name, "memcreate"));
         });
}

void add_error(ProcessEvents& events, const Failure& error, bool is_last_oom) {
  const recording::Process& process = events.process();
  const ErrorDetail detail = detail_of(process, error);
  std::string outcome =
      outcome_text(error.error, cuda_error_text(error.error, error.runtime_version));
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
  if (is_last_oom) {
    fields["failed_calls"] = static_cast<double>(process.cuda_errors.count);
    fields["never_worked"] = has_never_worked(process, error);
  }
  const std::string reason = reason_in(process.cuda.driver_log);
  if (&error == &process.cuda_errors.kept.back() && !reason.empty()) {
    event.quotes.push_back({"the driver's log: " + reason, event.quotes.front().source});
  }
  if (is_last_oom) return;
  fields["code"] = static_cast<double>(error.error);
  if (recording::is_kernels_fault(error.error, error.runtime_version)) {
    const bool ran_alone = variable_of(process, "CUDA_LAUNCH_BLOCKING") == "1";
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

void add_profiler_events(ProcessEvents& events, Process& process) {
  const recording::CudaUse& cuda = events.process().cuda;
  for (const recording::ProfilerCall& call : cuda.profiler_calls) {
    const std::string action = actions.at(static_cast<std::size_t>(call.action));
    const Stack stack = stack_numbered(events.stacks().sites, call.site);
    process.profiler_calls.push_back({call.time_ns, call.function, action, call.result, stack});
    const bool refused = call.result != 0;
    if (refused && action != "subscribe" && action != "start") continue;
    const std::string outcome =
        refused ? outcome_text(call.result, cupti_error_text(call.result)) : "succeeded";
    Event& event = events.add(refused ? "cupti_error" : "profiler_call", call.time_ns,
                              call.function + " " + outcome);
    event.stack = stack;
    if (refused) {
      event.fields["code"] = static_cast<double>(call.result);
      event.fields["launches_after"] = static_cast<double>(cuda.launches - call.launches);
    } else {
      event.fields["action"] = action;
      event.fields["seconds"] = seconds_between(events.process().created_ns, call.time_ns);
    }
  }
  if (cuda.back_end == recording::BackEnd::not_asked) return;
  Fields& fields = events.add("cupti_back_end", events.process().created_ns, "").fields;
  fields["state"] = std::string(back_end_states.at(static_cast<std::size_t>(cuda.back_end)));
  fields["code"] = static_cast<double>(cuda.back_end_result);
}

}  // namespace cutriage::analyzer
