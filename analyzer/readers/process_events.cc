#include "analyzer/readers/process_events.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analyzer/evidence/quantities.h"
#include "symbols/demangle.h"

namespace cutriage::analyzer {
namespace {

using recording::Failure;

Stack stack_of(const std::vector<recording::Frame>& frames) {
  Stack stack;
  for (const recording::Frame& frame : frames) stack.push_back({frame});
  return stack;
}

Origin origin_of(const recording::Process& process) {
  Origin origin{.pid = process.pid, .host = process.host};
  for (const char* name : {"RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    const auto variable = process.environment.find(name);
    const double rank =
        variable == process.environment.end() ? -1 : parse_number(variable->second).value_or(-1);
    if (!origin.rank && rank >= 0 && rank < 1e9) origin.rank = static_cast<int>(rank);
  }
  return origin;
}

std::string call_text(const recording::Call& call) {
  std::vector<std::string> arguments;
  for (const auto& [name, value] : call.arguments) {
    constexpr std::uint64_t lowest_address = 4096;
    const std::string number =
        value < lowest_address ? std::to_string(value) : fmt::format("{:#x}", value);
    arguments.push_back(name == "bytes" ? format_size(static_cast<double>(value))
                                        : fmt::format("{} {}", name, number));
  }
  return fmt::format("{}({})", call.function, fmt::join(arguments, ", "));
}

class EventMaker {
 public:
  EventMaker(const RecordedProcess& recorded, std::uint64_t job_end_ns)
      : recorded_(&recorded), process_(&recorded.process), end_ns_(job_end_ns) {
    if (process_->exit_code) end_ns_ = process_->exit_ns;
    if (!process_->crashes.empty()) end_ns_ = process_->crashes.front().time_ns;
  }

  std::vector<TimedEvent> make() {
    for (const recording::Crash& crash : process_->crashes) add_crash(crash);
    for (const Failure& refusal : process_->host_refusals.kept) add_refusal(refusal);
    for (const Failure& error : process_->cuda_errors.kept) add_cuda_error(error);
    for (const recording::Module& module : process_->modules) modules_ += module.path + "\n";
    Event& event = add("process", process_->created_ns, "");
    event.fields["command"] = fmt::format("{}", fmt::join(process_->command, " "));
    event.fields["modules"] = modules_;
    if (process_->exit_code) event.fields["exit_code"] = static_cast<double>(*process_->exit_code);
    return std::move(events_);
  }

 private:
  Event& add(const char* kind, std::uint64_t time_ns, const std::string& text) {
    Event event{.kind = kind, .origin = origin_of(*process_), .recorded = true};
    if (!text.empty()) event.quotes.push_back({text, recorded_->source});
    if (end_ns_ != 0) {
      event.fields["seconds_before_end"] =
          static_cast<double>(static_cast<std::int64_t>(end_ns_ - time_ns)) / 1e9;
    }
    event.fields["process_succeeded"] = process_->exit_code == 0 && process_->crashes.empty();
    return events_.emplace_back(TimedEvent{time_ns, std::move(event)}).event;
  }

  void add_crash(const recording::Crash& crash) {
    const bool was_sent = crash.code <= 0;
    const std::string thread = fmt::format("thread {} ({})", crash.tid, crash.thread_name);
    const std::string how = !was_sent ? fmt::format("for address {:#x}", crash.address)
                            : crash.sender == process_->pid
                                ? "from its own process"
                                : fmt::format("from process {}", crash.sender);
    Event& event = add("crash", crash.time_ns,
                       fmt::format("{} got {} {}", thread, signal_name(crash.signal), how));
    Fields& fields = event.fields;
    fields["signal"] = signal_name(crash.signal);
    fields["signal_code"] = static_cast<double>(crash.code);
    fields["stack_full"] = !crash.stack_has_room;
    fields["tid"] = static_cast<double>(crash.tid);
    if (was_sent && crash.sender != process_->pid)
      fields["sender"] = static_cast<double>(crash.sender);
    if (!was_sent) {
      fields["address"] = static_cast<double>(crash.address);
      fields["address_text"] = fmt::format("{:#x}", crash.address);
      fields["below_stack_pointer"] =
          static_cast<double>(static_cast<std::int64_t>(crash.sp - crash.address));
      fields["at_own_address"] = crash.address == crash.pc;
    }
    if (!crash.exception_type.empty()) {
      fields["exception"] = symbols::demangle_type(crash.exception_type);
      fields["message"] = crash.exception_text;
    }
    for (const recording::Call& call : process_->calls) {
      if (call.tid == crash.tid && !call.result) fields["in_flight"] = call_text(call);
    }
    for (const recording::ThreadStack& stack : recorded_->stacks.threads) {
      if (stack.tid == crash.tid) event.stack = stack_of(stack.frames);
    }
  }

  Event& add_failure(const char* kind, const Failure& failure, const std::string& outcome,
                     const std::vector<recording::FailureStack>& stacks) {
    const auto bytes = static_cast<double>(failure.bytes);
    const std::string size = failure.bytes == 0 ? "" : " of " + format_size(bytes);
    Event& event =
        add(kind, failure.time_ns, fmt::format("{}{} {}", failure.function, size, outcome));
    event.fields["call"] = failure.function;
    event.fields["tid"] = static_cast<double>(failure.tid);
    if (failure.bytes != 0) event.fields["requested"] = bytes;
    const auto stack = std::ranges::find(stacks, failure.number, &recording::FailureStack::number);
    if (stack != stacks.end()) event.stack = stack_of(stack->frames);
    return event;
  }

  void add_refusal(const Failure& refusal) {
    Event& event =
        add_failure("host_refusal", refusal, "was refused", recorded_->stacks.host_refusals);
    if (refusal.address_space_limit != 0)
      event.fields["limit"] = static_cast<double>(refusal.address_space_limit);
  }

  void add_cuda_error(const Failure& error) {
    Event& event = add_failure("cuda_error", error, fmt::format("returned error {}", error.error),
                               recorded_->stacks.cuda_errors);
    event.fields["code"] = static_cast<double>(error.error);
    event.fields["recovered"] = error.recovered;
    if (error.runtime_version != 0)
      event.fields["runtime_version"] = static_cast<double>(error.runtime_version);
  }

  const RecordedProcess* recorded_;
  const recording::Process* process_;
  std::uint64_t end_ns_;
  std::string modules_;
  std::vector<TimedEvent> events_;
};

}  // namespace

std::vector<TimedEvent> events_of(const RecordedProcess& recorded, std::uint64_t job_end_ns) {
  return EventMaker(recorded, job_end_ns).make();
}

Process process_of(const RecordedProcess& recorded) {
  const recording::Process& process = recorded.process;
  Process result{.origin = origin_of(process), .command = process.command, .calls = process.calls};
  for (const recording::ThreadStack& thread : recorded.stacks.threads) {
    const bool crashed = std::ranges::find(process.crashes, thread.tid, &recording::Crash::tid) !=
                         process.crashes.end();
    result.threads.push_back({thread.tid, thread.name, crashed, stack_of(thread.frames)});
  }
  return result;
}

}  // namespace cutriage::analyzer
