#include "analyzer/logs/exception_chains.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "analyzer/logs/blocks/block.h"

namespace cutriage::analyzer {
namespace {

double line_number(const Event& event) { return static_cast<double>(quote_of(event).line); }

// Whether the next exception is part of this exception's text. A wrapper says so at once.
bool announces_inner(const Event& exception, const std::vector<Event>& events) {
  constexpr std::uint64_t reach = 3;
  return std::ranges::any_of(events, [&](const Event& each) {
    return each.kind == "wrapper" && each.span.stream == exception.span.stream &&
           each.span.first >= exception.span.first &&
           each.span.first <= std::min(exception.span.first + reach, exception.span.last);
  });
}

bool is_just_before(const Event& earlier, const Event& later) {
  constexpr std::uint64_t longest_traceback = 600;
  return later.span.first <= earlier.span.last + longest_traceback;
}

// Of a chain, only the last exception shows whether something caught it.
void end_like(const Event& last, Event& member) {
  member.fields["last_raised_at"] = number_of(last, "last_raised_at").value_or(line_number(last));
  for (const char* field : {"outermost", "outermost_file"}) {
    member.fields.erase(field);
    if (last.fields.contains(field)) member.fields[field] = last.fields.at(field);
  }
}

// The cause's traceback begins at the frame that caught it, which the next traceback has too.
void continue_stack(const Event& next, Event& cause) {
  if (cause.stack.empty()) return;
  const auto handler = std::ranges::find_if(next.stack, [&](const Frame& frame) {
    return frame.function == cause.stack.back().function && frame.file == cause.stack.back().file;
  });
  if (handler != next.stack.end())
    cause.stack.insert(cause.stack.end(), handler + 1, next.stack.end());
}

void link_in_stream(const std::vector<Event*>& exceptions, const std::vector<Event>& events) {
  for (std::size_t i = exceptions.size(); i > 1; --i) {
    Event& earlier = *exceptions[i - 2];
    const Event& next = *exceptions[i - 1];
    if (!has_flag(earlier, "handled") || !is_just_before(earlier, next)) continue;
    end_like(next, earlier);
    if (!has_flag(earlier, "direct_cause")) continue;
    earlier.fields["led_to_last"] = !has_flag(next, "handled") || has_flag(next, "led_to_last");
    if (!has_flag(earlier, "remote")) continue_stack(next, earlier);
  }
  for (std::size_t i = 1; i < exceptions.size(); ++i) {
    Event& outer = *exceptions[i - 1];
    if (!announces_inner(outer, events) || !is_just_before(outer, *exceptions[i])) continue;
    if (has_flag(outer, "handled") && has_flag(*exceptions[i], "traced")) continue;
    outer.fields["wraps_at"] = line_number(*exceptions[i]);
    if (exceptions[i]->stack.empty()) exceptions[i]->stack = outer.stack;
    for (Event* inner : exceptions | std::views::drop(i)) {
      end_like(outer, *inner);
      if (!has_flag(*inner, "handled")) break;
    }
  }
}

}  // namespace

void link_exceptions(std::vector<Event>& events) {
  std::map<std::size_t, std::vector<Event*>> by_stream;
  for (Event& event : events) {
    if (event.kind == python_error) by_stream[event.span.stream].push_back(&event);
  }
  for (const auto& entry : by_stream) link_in_stream(entry.second, events);
}

}  // namespace cutriage::analyzer
