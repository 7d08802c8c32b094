#include "analyzer/readers/thread_events.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/evidence/quantities.h"
#include "analyzer/readers/cuda/call_events.h"
#include "symbols/demangle.h"

namespace cutriage::analyzer {
namespace {

void add_crash(const recording::Crash& crash, ProcessEvents& events) {
  const recording::Process& process = events.process();
  const bool was_sent = crash.code <= 0;
  const std::string thread = fmt::format("thread {} ({})", crash.tid, crash.thread_name);
  const std::string how = !was_sent ? fmt::format("for address {:#x}", crash.address)
                          : crash.sender == process.pid
                              ? "from its own process"
                              : fmt::format("from process {}", crash.sender);
  Event& event = events.add("crash", crash.time_ns,
                            fmt::format("{} got {} {}", thread, signal_name(crash.signal), how));
  Fields& fields = event.fields;
  fields["signal"] = signal_name(crash.signal);
  fields["signal_code"] = static_cast<double>(crash.code);
  fields["stack_full"] = !crash.stack_has_room;
  fields["tid"] = static_cast<double>(crash.tid);
  if (was_sent && crash.sender != process.pid) fields["sender"] = static_cast<double>(crash.sender);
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
  if (std::string call = call_in_flight(process, crash.tid); !call.empty()) {
    fields["in_flight"] = std::move(call);
  }
  for (const recording::ThreadStack& stack : events.stacks().threads) {
    if (stack.tid == crash.tid) event.stack = stack_of(stack.frames);
  }
}

}  // namespace

void add_thread_events(ProcessEvents& events) {
  for (const recording::Crash& crash : events.process().crashes) add_crash(crash, events);
}

std::vector<Thread> threads_of(const RecordedProcess& recorded) {
  const auto& crashes = recorded.process.crashes;
  std::vector<Thread> threads;
  for (const recording::ThreadStack& thread : recorded.stacks.threads) {
    const bool crashed =
        std::ranges::find(crashes, thread.tid, &recording::Crash::tid) != crashes.end();
    threads.push_back({thread.tid, thread.name, crashed, stack_of(thread.frames)});
  }
  return threads;
}

}  // namespace cutriage::analyzer
