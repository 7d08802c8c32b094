#include "analyzer/verdict/observed_failure.h"

#include <algorithm>

#include "analyzer/model/event_fields.h"
#include "analyzer/verdict/timeline.h"
#include "lib/text/quantities.h"

namespace cutriage::analyzer {
namespace {

template <typename Test>
const Event* first_of(const Evidence& evidence, std::string_view kind, Test test) {
  const auto found = std::ranges::find_if(
      evidence.events, [&](const Event& each) { return each.kind == kind && test(each); });
  return found == evidence.events.end() ? nullptr : &*found;
}

// A rule with a pattern of its own only explains a line. Without that rule, the same job would be
// known by the exception that the line is part of, or by the crash that followed it.
std::size_t behind_own_pattern(const Finding& verdict, const std::vector<Finding>& findings,
                               const Evidence& evidence) {
  const Event& line = evidence.events[verdict.event];
  const Event* exception = first_of(evidence, "python_error", [&](const Event& each) {
    return !each.quotes.empty() && !line.quotes.empty() &&
           each.quotes.front().source == line.quotes.front().source &&
           number_of(line, "raised_at") == static_cast<double>(each.quotes.front().line);
  });
  if (exception != nullptr) return exception - evidence.events.data();
  const auto crash = std::ranges::find_if(findings, [&](const Finding& each) {
    const Event& event = evidence.events[each.event];
    return each.rule->role != Role::harmless && event.kind == "crash" && !event.stack.empty() &&
           may_be_one_process(event.origin, line.origin);
  });
  return crash != findings.end() ? crash->event : verdict.event;
}

// The verdict is the first cause of a chain of exceptions. An ordinary error at the chain's end
// identifies it as well, and is what stored signatures were made from.
std::size_t end_of_chain(const Finding& verdict, const Evidence& evidence, Sandbox& sandbox) {
  const Event& cause = evidence.events[verdict.event];
  if (!verdict.rule->fallback || !has_flag(cause, "led_to_last")) return verdict.event;
  const Event* last = first_of(evidence, "python_error", [&](const Event& each) {
    return are_in_one_log(cause, each) && !each.fields.contains("wraps_at") &&
           is_before(cause, each) &&
           number_of(cause, "last_raised_at") == static_cast<double>(quote_of(each).line);
  });
  if (last == nullptr) return verdict.event;
  const std::size_t index = last - evidence.events.data();
  sandbox.enter(index, {});
  return sandbox.holds(Snippet{"ordinary", verdict.rule->place}) ? index : verdict.event;
}

void add_computed_fields(std::size_t index, const RuleBook& book, Sandbox& sandbox, Event& event) {
  sandbox.enter(index, {});
  for (const std::string name : {"signal", "error", "requested", "capacity", "overflowed"}) {
    const FieldDeclaration* field = find_field(book, event.kind, name);
    if (field == nullptr || !field->fallback || event.fields.contains(name)) continue;
    const Place& place = field->fallback->place;
    if (field->type == FieldType::flag) {
      event.fields[name] = sandbox.holds(Snippet{name, place});
    } else if (field->type == FieldType::text) {
      event.fields[name] = sandbox.render({"{" + name + "}", place});
    } else if (sandbox.holds(Snippet{"known(" + name + ")", place})) {
      event.fields[name] = parse_number(sandbox.render({"{" + name + " + 0}", place})).value_or(0);
    }
  }
}

void add_neighbours(const Evidence& evidence, Event& event) {
  const auto in_process = [&](const Event& other) {
    return may_be_one_process(other.origin, event.origin);
  };
  const bool is_bad_alloc = text_field(event, "exception") == "std::bad_alloc";
  for (const Event& other : evidence.events) {
    if (other.kind == "failed_test") event.fields["test"] = text_field(other, "name");
    if (!in_process(other) || other.quotes.empty()) continue;
    if (other.kind == "fatal_line") event.fields["check"] = other.quotes.front().text;
    const auto requested = number_of(other, "requested");
    if (other.kind == "host_refusal" && requested &&
        (is_bad_alloc || event.kind == "host_memory_error")) {
      event.fields["requested"] = *requested;
    }
  }
}

}  // namespace

Event observed_failure(const Finding& verdict, const std::vector<Finding>& findings,
                       const Evidence& evidence, const RuleBook& book, Sandbox& sandbox) {
  sandbox.enter(verdict.event, {});
  const bool has_own_pattern = evidence.events[verdict.event].kind == verdict.rule->id ||
                               sandbox.holds(Snippet{"signed_by_line", verdict.rule->place});
  const std::size_t index = has_own_pattern ? behind_own_pattern(verdict, findings, evidence)
                                            : end_of_chain(verdict, evidence, sandbox);
  Event event = evidence.events[index];
  add_computed_fields(index, book, sandbox, event);
  if (verdict.rule->lets.contains("bug")) {
    sandbox.enter(index, verdict.rule->lets);
    event.fields["bug"] = sandbox.render({"{bug}", verdict.rule->place});
  }
  if (text_field(event, "error") == "assert") {
    if (const Event* assertion = first_of(evidence, "kernel_assertion", [](const Event& each) {
          return each.fields.contains("condition");
        })) {
      return *assertion;
    }
  }
  if (has_own_pattern && index == verdict.event) event.kind = "error_line";
  if (event.kind == "nccl_error") {
    event.kind = "nccl_system_error";  // its name in signatures of version 1, which have no code
    event.fields.erase("code");
  }
  if (event.stack.empty()) event.stack = verdict.diagnosis.stack;
  add_neighbours(evidence, event);
  return event;
}

}  // namespace cutriage::analyzer
