#include "analyzer/recordings/thread_events.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "analyzer/recordings/cuda/call_events.h"
#include "lib/symbols/demangle.h"
#include "lib/text/quantities.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

Stack stack_of_thread(const ProcessEvents& events, int tid) {
  const auto& threads = events.stacks().threads;
  const auto found = std::ranges::find(threads, tid, &recording::ThreadStack::tid);
  return found == threads.end() ? Stack() : stack_of(found->frames);
}

void add_crash(const recording::Crash& crash, ProcessEvents& events) {
  const recording::Process& process = events.process();
  const bool was_sent = crash.code <= 0;
  const std::string thread = fmt::format(
      "thread {}{}", crash.tid, crash.thread_name.empty() ? "" : " (" + crash.thread_name + ")");
  const std::string how = !was_sent ? fmt::format("for address {:#x}", crash.address)
                          : crash.sender == process.pid
                              ? "from its own process"
                              : fmt::format("from process {}", crash.sender);
  Event& event = events.add("crash", crash.time_ns,
                            fmt::format("{} got {} {}", thread, signal_name(crash.signal), how));
  Fields& fields = event.fields;
  fields["signal"] = signal_name(crash.signal);
  fields["signal_code"] = static_cast<double>(crash.code);
  fields["command"] = join(process.command);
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
  if (&crash == &process.crashes.front()) fields["mapped_file"] = events.stacks().bus_error_file;
  if (!crash.exception_type.empty()) {
    fields["exception"] = symbols::demangle_type(crash.exception_type);
    fields["message"] = crash.exception_text;
  }
  if (std::string call = call_in_flight(process, crash.tid); !call.empty()) {
    fields["in_flight"] = std::move(call);
  }
  event.stack = stack_of_thread(events, crash.tid);
}

// A thread that fills a new array has released the GIL, so only its page faults single it out.
const recording::SeenThread& most_telling_thread(const recording::Process& process) {
  return *std::ranges::max_element(
      process.last_seen.threads, {}, [&](const recording::SeenThread& thread) {
        return std::tuple(!thread.stack.python.frames.empty(), thread.is_running,
                          thread.page_faults, thread.tid == process.pid);
      });
}

void add_last_seen(ProcessEvents& events) {
  const recording::LastSeen& seen = events.process().last_seen;
  if (seen.threads.empty()) return;
  const recording::SeenThread& thread = most_telling_thread(events.process());
  if (thread.stack.addresses.empty() && thread.stack.python.frames.empty()) return;
  std::string when = seen.at_kill ? "as SIGKILL ended it" : "at its last snapshot";
  if (!seen.at_kill && events.end_ns() > seen.time_ns) {
    when +=
        fmt::format(", {:.1f} s before the end", seconds_between(seen.time_ns, events.end_ns()));
  }
  const std::string name = thread.name.empty() ? "" : " (" + thread.name + ")";
  Event& event = events.add("last_seen", seen.time_ns,
                            fmt::format("the stack is that of thread {}{} of process {}, {}",
                                        thread.tid, name, events.process().pid, when));
  event.fields["at_kill"] = seen.at_kill;
  event.fields["tid"] = static_cast<double>(thread.tid);
  event.stack = stack_of_thread(events, thread.tid);
}

// A framework's own thread has no Python frames, so a crash there needs those of the other threads.
void add_python_threads(ProcessEvents& events) {
  constexpr int most_threads = 16;
  const auto& crashes = events.process().crashes;
  int count = 0;
  for (const recording::ThreadStack& thread : events.stacks().threads) {
    if (crashes.empty() || count == most_threads) return;
    if (std::ranges::none_of(thread.frames, &recording::Frame::python)) continue;
    Event& event = events.add("python_thread", crashes.front().time_ns, "");
    event.fields["tid"] = static_cast<double>(thread.tid);
    event.stack = stack_of(thread.frames);
    ++count;
  }
}

}  // namespace

void add_snapshot(RecordedProcess seen, std::vector<RecordedProcess>& processes) {
  if (!seen.process.last_seen.threads.empty()) {
    const int first = most_telling_thread(seen.process).tid;
    std::ranges::stable_partition(
        seen.stacks.threads, [&](const recording::ThreadStack& each) { return each.tid == first; });
  }
  RecordedProcess* last_image = nullptr;
  for (RecordedProcess& each : processes) {
    if (each.process.pid != seen.process.pid || each.process.last_seen.time_ns != 0) continue;
    if (last_image == nullptr || each.process.created_ns > last_image->process.created_ns) {
      last_image = &each;
    }
  }
  if (last_image == nullptr) {
    processes.push_back(std::move(seen));
    return;
  }
  recording::Process& process = last_image->process;
  if (!process.crashes.empty() || (process.exit_code && !seen.process.last_seen.at_kill)) return;
  process.last_seen = std::move(seen.process.last_seen);
  last_image->stacks.threads = std::move(seen.stacks.threads);
  std::ranges::move(seen.stacks.notes, std::back_inserter(last_image->stacks.notes));
}

void add_thread_events(ProcessEvents& events) {
  add_last_seen(events);
  for (const recording::Crash& crash : events.process().crashes) add_crash(crash, events);
  add_python_threads(events);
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
