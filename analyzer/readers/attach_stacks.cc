#include "analyzer/readers/attach_stacks.h"

#include "analyzer/readers/blocks/block.h"

namespace cutriage::analyzer {
namespace {

constexpr std::uint64_t reach = 6;  // lines between a message and its stack

std::uint64_t line_of(const Event& event) { return event.quotes.front().line; }

// What is printed as an exception's text was raised at that exception's place.
void share_traceback(const Event& traceback, std::vector<Event>& events) {
  for (Event& event : events) {
    if (&event == &traceback || event.kind == loose_stack || line_of(event) < line_of(traceback) ||
        line_of(event) > traceback.last_line) {
      continue;
    }
    event.stack = traceback.stack;
    event.fields["raised"] = true;
  }
}

bool attach(const Event& stack, std::vector<Event>& events) {
  bool attached = false;
  for (Event& event : events) {
    const bool has_native = !event.stack.empty() && !event.stack.front().python;
    if (has_native || line_of(event) >= line_of(stack) || event.last_line + reach < line_of(stack))
      continue;
    event.stack.insert(event.stack.begin(), stack.stack.begin(), stack.stack.end());
    attached = true;
  }
  return attached;
}

}  // namespace

void attach_stacks(std::vector<Event>& events) {
  for (const Event& event : events) {
    if (event.kind == "python_error") share_traceback(event, events);
  }
  for (Event& event : events) {
    if (event.kind == loose_stack && attach(event, events)) event.kind.clear();
  }
  std::erase_if(events, [](const Event& event) { return event.kind.empty(); });
}

}  // namespace cutriage::analyzer
