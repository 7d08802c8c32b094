#include "analyzer/recordings/recorded_process.h"

#include <fmt/format.h>

#include <algorithm>

#include "lib/recording/reader/rank.h"
#include "lib/text/quantities.h"

namespace cutriage::analyzer {

Stack stack_of(const std::vector<recording::Frame>& frames) {
  Stack stack;
  for (const recording::Frame& frame : frames) stack.push_back({frame});
  return stack;
}

std::string variable_of(const recording::Process& process, const char* name) {
  const auto found = process.environment.find(name);
  return found != process.environment.end() ? found->second : "";
}

double seconds_between(std::uint64_t early_ns, std::uint64_t late_ns) {
  return static_cast<double>(static_cast<std::int64_t>(late_ns - early_ns)) / 1e9;
}

bool is_cut_short(const recording::Process& process) {
  return !process.exit_code && process.crashes.empty();
}

Origin origin_of(const recording::Process& process) {
  Origin origin{.pid = process.pid, .host = process.host};
  if (const auto rank = recording::rank_of(process.environment)) {
    origin.rank = rank->number;
    origin.local_rank = rank->local_number;
  }
  return origin;
}

Stack stack_numbered(const std::vector<recording::NumberedStack>& stacks, std::uint64_t number) {
  const auto found = std::ranges::find(stacks, number, &recording::NumberedStack::number);
  return found != stacks.end() ? stack_of(found->frames) : Stack();
}

ProcessEvents::ProcessEvents(const RecordedProcess& recorded, std::uint64_t job_end_ns,
                             TimedEvents& events)
    : recorded_(&recorded), end_ns_(job_end_ns), events_(&events) {
  if (process().exit_code) end_ns_ = process().exit_ns;
  if (process().last_seen.at_kill) end_ns_ = process().last_seen.time_ns;
  if (!process().crashes.empty()) end_ns_ = process().crashes.front().time_ns;
}

Event& ProcessEvents::add(const char* kind, std::uint64_t time_ns, const std::string& text) {
  Event event{.kind = kind, .origin = origin_of(process()), .recorded = true};
  if (!text.empty()) event.quotes.push_back({text, recorded_->source});
  event.fields["seen_at"] = seconds_between(0, time_ns);
  if (end_ns_ != 0) event.fields["seconds_before_end"] = seconds_between(time_ns, end_ns_);
  event.fields["process_succeeded"] = process().exit_code == 0 && process().crashes.empty();
  return events_->emplace_back(TimedEvent{time_ns, std::move(event)}).event;
}

Event& ProcessEvents::add_failure(const char* kind, const recording::Failure& failure,
                                  const std::string& outcome,
                                  const std::vector<recording::NumberedStack>& stacks) {
  const std::string size = failure.bytes == 0 ? "" : " of " + size_text(failure.bytes);
  Event& event =
      add(kind, failure.time_ns, fmt::format("{}{} {}", failure.function, size, outcome));
  event.fields["call"] = failure.function;
  event.fields["tid"] = static_cast<double>(failure.tid);
  if (failure.bytes != 0) event.fields["requested"] = static_cast<double>(failure.bytes);
  event.stack = stack_numbered(stacks, failure.number);
  return event;
}

}  // namespace cutriage::analyzer
