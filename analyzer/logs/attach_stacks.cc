#include "analyzer/logs/attach_stacks.h"

#include <algorithm>

#include "analyzer/logs/blocks/block.h"
#include "analyzer/logs/exception_chains.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

constexpr std::uint64_t reach = 8;  // lines between a message and its stack

bool is_exception(const Event& event) { return event.kind == python_error; }

bool is_faulthandlers(const Event& stack) {
  const auto printer = stack.fields.find("printer");
  return printer != stack.fields.end() && printer->second == Value("faulthandler");
}

bool overlaps(const Span& a, const Span& b) {
  return a.stream == b.stream && a.first <= b.last && b.first <= a.last;
}

// An event inside an exception's message gets that exception's traceback.
void share_traceback(const Event& exception, std::vector<Event>& events) {
  for (Event& event : events) {
    if (is_exception(event) || event.kind == loose_stack || event.span.first == 0 ||
        !overlaps({event.span.stream, event.span.first, event.span.first}, exception.span)) {
      continue;
    }
    // Where a launcher raised its error is not where its rank failed.
    if (event.stack.empty() && !event.fields.contains("launcher")) event.stack = exception.stack;
    event.fields["raised_at"] = static_cast<double>(exception.quotes.front().line);
  }
}

// An event takes one native stack and one Python stack, with the native frames inside.
void attach(const Event& stack, const Span& where, std::vector<Event>& events) {
  const bool python = stack.stack.front().python;
  for (Event& event : events) {
    const bool has_one =
        std::ranges::find(event.stack, python, &Frame::python) != event.stack.end();
    if (has_one || event.kind == loose_stack || event.span.first == 0 ||
        !overlaps(event.span, where))
      continue;
    event.stack.insert(python ? event.stack.end() : event.stack.begin(), stack.stack.begin(),
                       stack.stack.end());
  }
}

// Any number of other threads may come between faulthandler's message and the current thread.
void attach_to_last_crash(const Event& stack, std::vector<Event>& events) {
  const Event* crash = nullptr;
  for (const Event& event : events) {
    if (event.kind == "crash" && overlaps(event.span, {stack.span.stream, 0, stack.span.first}))
      crash = &event;
  }
  if (crash != nullptr) attach(stack, crash->span, events);
}

// A handler that prints a stack, as Open MPI's does, leaves out its own frames. It still prints
// cutriage's handler, which called it from the signal trampoline.
void drop_our_handler(Stack& stack) {
  const auto trampoline = std::ranges::find_if(
      stack, [](const Frame& frame) { return !frame.module.ends_with("libcutriage.so"); });
  if (trampoline == stack.begin() || stack.end() - trampoline < 2) return;
  const std::string module = base_name(trampoline->module);
  const bool is_trampoline = trampoline->function.ends_with("sigreturn") ||
                             trampoline->function.starts_with("__kernel_sigtramp") ||
                             (trampoline->function.empty() &&
                              (module.starts_with("libc.") || module.starts_with("libpthread")));
  if (is_trampoline) stack.erase(stack.begin(), trampoline);
}

}  // namespace

void attach_stacks(std::vector<Event>& events) {
  for (Event& event : events) drop_our_handler(event.stack);
  std::ranges::stable_sort(events, {}, [](const Event& event) { return event.span.first; });
  link_exceptions(events);
  for (const Event& event : events) {
    if (is_exception(event)) share_traceback(event, events);
  }
  // Most programs print the message and then the stack. Some print them the other way round.
  for (const bool message_first : {true, false}) {
    for (const Event& event : events) {
      if (event.kind != loose_stack) continue;
      if (message_first && is_faulthandlers(event)) attach_to_last_crash(event, events);
      const auto [stream, first, last] = event.span;
      attach(event,
             message_first ? Span{stream, first - std::min(first, reach), last}
                           : Span{stream, last, last + reach},
             events);
    }
  }
}

}  // namespace cutriage::analyzer
