#include "analyzer/recordings/core/core_reader.h"

#include <elf.h>
#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <span>

#include "analyzer/logs/log_reader.h"
#include "analyzer/recordings/core/start_of_process.h"
#include "lib/stacks/python/frames.h"
#include "lib/symbols/core_modules.h"
#include "lib/symbols/core_signal.h"
#include "lib/symbols/process_memory.h"
#include "lib/symbols/snapshot_unwinder.h"
#include "lib/text/quantities.h"

namespace cutriage::analyzer {
namespace {

using recording::SeenThread;
using symbols::CoreFile;
using symbols::CoreSignal;

std::uint64_t link_map_of(const CoreFile& core, const stacks::Memory& memory) {
  return stacks::python::first_link_map(memory, core.auxiliary(AT_PHDR), core.auxiliary(AT_PHNUM));
}

std::vector<SeenThread> unwind(const CoreFile& core, symbols::ModuleFiles& files,
                               const std::optional<CoreSignal>& signal) {
  std::vector<symbols::ThreadStart> starts;
  for (const symbols::CoreThread& thread : core.notes().threads)
    starts.push_back({thread.registers});
  if (signal) {
    starts.front() = {signal->registers, signal->info.number == SIGSEGV &&
                                             !signal->info.was_sent() &&
                                             signal->info.address == signal->registers.pc};
  }
  auto stacks = symbols::unwind_threads(files, core, starts, core.machine());
  std::vector<SeenThread> threads;
  for (std::size_t i = 0; i < stacks.size(); ++i) {
    const int tid = core.notes().threads[i].tid;
    // A core has the name of the main thread only.
    threads.push_back({.tid = tid,
                       .name = tid == core.notes().pid ? core.notes().name : "",
                       .stack = {std::move(stacks[i])}});
  }
  return threads;
}

void add_python_frames(const CoreFile& core, const stacks::Memory& memory,
                       std::vector<SeenThread>& threads) {
  namespace python = stacks::python;
  const python::Interpreter interpreter =
      python::find_interpreter(memory, link_map_of(core, memory));
  if (!interpreter.is_readable) {
    threads.front().stack.python.unread_version = interpreter.version;
    return;
  }
  python::Threads list(memory, interpreter);
  while (const std::optional<python::Thread> thread = list.next()) {
    const auto owner = std::ranges::find(threads, python::kernel_id(memory, interpreter, *thread),
                                         &SeenThread::tid);
    if (owner == threads.end() || !owner->stack.python.frames.empty()) continue;
    python::Frames frames(memory, interpreter, *thread);
    while (const std::optional<python::Frame> frame = frames.next()) {
      owner->stack.python.frames.push_back(
          {std::string(frame->function), std::string(frame->file), frame->line, frame->evaluation});
    }
  }
}

// glibc keeps what it printed before it aborted: a failed assertion, or what malloc found.
std::string abort_message(const CoreFile& core, const stacks::Memory& memory) {
  constexpr std::size_t longest = 4096;
  const auto variable =
      stacks::python::find_export(memory, link_map_of(core, memory), "__abort_msg");
  const std::uint64_t message = memory.word_at(variable.address).value_or(0);
  if (message == 0) return {};
  const std::string_view text = core.bytes_from(message + sizeof(std::uint32_t)).substr(0, longest);
  return std::string(text.substr(0, text.find_first_of(std::string_view("\0\n", 2))));
}

bool is_crash(const CoreSignal& signal) {
  const int number = signal.info.number;
  return number != SIGQUIT && number != SIGXCPU && number != SIGXFSZ;
}

recording::Crash crash_of(const CoreFile& core, const CoreSignal& signal,
                          const SeenThread& thread) {
  constexpr std::uint64_t smallest_signal_frame = 1024;
  const symbols::SignalInfo& info = signal.info;
  const std::uint64_t sp = signal.registers.sp;
  return {.tid = signal.tid,
          .signal = info.number,
          .code = info.code,
          .sender = info.was_sent() ? info.sender() : 0,
          .stack_has_room = core.was_readable(sp - core.machine().red_zone - smallest_signal_frame),
          .time_ns = core.modified_ns(),
          .address = info.was_sent() ? 0 : info.address,
          .pc = signal.registers.pc,
          .sp = sp,
          .thread_name = thread.name,
          .stack = thread.stack};
}

Event ending_of(const recording::Process& process, const CoreSignal& signal,
                const std::string& name) {
  const std::string signal_text = signal_name(signal.info.number);
  return {.kind = "job",
          .fields = {{"ended", true}, {"failed", true}, {"signal", signal_text}},
          .quotes = {{"the process was ended by " + signal_text, name}},
          .origin = origin_of(process),
          .recorded = true};
}

void note_losses(const CoreFile& core, const std::string& name, std::vector<std::string>& notes) {
  if (core.whole_size() > core.size()) {
    notes.push_back(
        fmt::format("{} is cut short: it has {} of {}. Stacks end early, or are missing. Look at "
                    "ulimit -c and at the room on the disk.",
                    name, format_size(static_cast<double>(core.size())),
                    format_size(static_cast<double>(core.whole_size()))));
  }
  if (core.notes().are_damaged) notes.push_back(name + " is damaged, and threads may be missing.");
  if (core.notes().files.empty()) {
    notes.push_back(name + " does not list the files that were mapped, so frames have no names.");
  }
}

void note_unchecked(const std::vector<std::string>& paths, const recording::ProcessStacks& stacks,
                    const std::string& name, std::vector<std::string>& notes) {
  const auto is_used = [&](const std::string& path) {
    return std::ranges::any_of(stacks.threads, [&](const recording::ThreadStack& thread) {
      return std::ranges::find(thread.frames, path, &recording::Frame::module) !=
             thread.frames.end();
    });
  };
  const auto first = std::ranges::find_if(paths, is_used);
  if (first == paths.end()) return;
  notes.push_back(
      fmt::format("{} lacks the build id of {}{}. If that is not the build that ran, names and "
                  "lines are wrong.",
                  name, *first, std::ranges::count_if(paths, is_used) > 1 ? ", among others" : ""));
}

}  // namespace

void read_core(int fd, const std::string& name, const StackNamer& name_stacks, LogFormats& formats,
               Evidence& evidence) {
  const CoreFile core(fd, name);
  const symbols::CoreModules found = symbols::modules_of(core);
  symbols::ModuleFiles files(found.modules);
  const symbols::ProcessMemory memory(core.machine(), core, files);
  const std::optional<CoreSignal> signal = symbols::signal_of(core, memory);

  recording::Process process{.pid = core.notes().pid,
                             .parent_pid = core.notes().parent_pid,
                             .architecture = core.machine().name,
                             .created_ns = core.modified_ns()};
  read_start_of_process(core, process);
  for (const symbols::Module& module : found.modules) {
    process.modules.push_back(
        {module.path, module.build_id, module.start, module.end, module.bias, module.modified_ns});
  }
  std::vector<SeenThread>& threads = process.last_seen.threads;
  threads = unwind(core, files, signal);
  add_python_frames(core, memory, threads);
  if (signal && is_crash(*signal)) {
    process.crashes.push_back(crash_of(core, *signal, threads.front()));
    threads.erase(threads.begin());
  }

  note_losses(core, name, evidence.notes);
  if (!signal) {
    evidence.notes.push_back(
        name +
        " was taken from a running process, so it shows where the threads were, and no fault.");
  }
  const std::size_t first_event = evidence.events.size();
  const std::string message = abort_message(core, memory);
  read_log_text(message + "\n", name, formats, evidence);
  recording::ProcessStacks stacks = name_stacks(process);
  process.last_seen = {};  // it was only for the names: this is no snapshot of a supervisor's
  note_unchecked(found.unchecked, stacks, name, evidence.notes);
  add_process({process, std::move(stacks), name}, evidence);
  for (Event& event : std::span(evidence.events).subspan(first_event)) {
    event.origin = origin_of(process);
    for (Quote& quote : event.quotes) quote.line = 0;
    if (event.recorded && event.kind == "crash" && !message.empty())
      event.quotes.push_back({message, name});
  }
  if (signal && !is_crash(*signal)) evidence.events.push_back(ending_of(process, *signal, name));
}

}  // namespace cutriage::analyzer
