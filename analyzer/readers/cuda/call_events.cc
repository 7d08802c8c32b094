#include "analyzer/readers/cuda/call_events.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analyzer/evidence/quantities.h"

namespace cutriage::analyzer {
namespace {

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

}  // namespace

std::string call_in_flight(const recording::Process& process, int tid) {
  std::string text;
  for (const recording::Call& call : process.calls) {
    if (call.tid == tid && !call.result) text = call_text(call);
  }
  return text;
}

void add_call_events(ProcessEvents& events) {
  for (const recording::Failure& error : events.process().cuda_errors.kept) {
    Event& event =
        events.add_failure("cuda_error", error, fmt::format("returned error {}", error.error),
                           events.stacks().cuda_errors);
    event.fields["code"] = static_cast<double>(error.error);
    event.fields["recovered"] = error.recovered;
    if (error.runtime_version != 0)
      event.fields["runtime_version"] = static_cast<double>(error.runtime_version);
  }
}

}  // namespace cutriage::analyzer
