#include "analyzer/recordings/core/core_reader.h"

#include <elf.h>
#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <span>

#include "analyzer/logs/log_reader.h"
#include "analyzer/recordings/core/gpu_core_reader.h"
#include "lib/recording/writer/environment.h"
#include "lib/stacks/python/frames.h"
#include "lib/symbols/core_modules.h"
#include "lib/symbols/core_signal.h"
#include "lib/symbols/gpu/gpu_core.h"
#include "lib/symbols/process_memory.h"
#include "lib/symbols/snapshot_unwinder.h"
#include "lib/text/quantities.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

using recording::SeenThread;
using symbols::CoreFile;
using symbols::CoreSignal;

constexpr std::uint64_t word_size = 8;
constexpr std::size_t longest_text = 4096;
constexpr std::size_t longest_list = 1U << 14U;

// Linux lays out argc, argv, a null, the environment, a null, the auxiliary vector, and then
// what they point to. Returns the vector's address, or 0.
std::uint64_t find_auxiliary_vector(const CoreFile& core) {
  const std::string_view start = std::string_view(core.notes().auxiliary_vector).substr(0, 32);
  const std::uint64_t above = core.auxiliary(AT_RANDOM) / word_size * word_size;
  for (std::uint64_t distance = 0; distance < std::min<std::uint64_t>(above, 1024);
       distance += word_size) {
    if (core.bytes_from(above - distance).starts_with(start)) return above - distance;
  }
  return 0;
}

// Reads pointers to texts downwards from `address`, and leaves `address` at the word that
// ended them: a null, or argc.
std::vector<std::string> read_list(const CoreFile& core, std::uint64_t& address) {
  std::vector<std::string> texts;
  for (; texts.size() < longest_list; address -= word_size) {
    const std::uint64_t pointer = core.word_at(address).value_or(0);
    if (pointer == 0 || pointer == texts.size()) break;
    const std::string_view text = core.bytes_from(pointer).substr(0, longest_text);
    texts.emplace_back(text.substr(0, text.find('\0')));
  }
  std::ranges::reverse(texts);
  return texts;
}

// Fills in the command, and the variables that a recording would keep, from the top of the main
// thread's stack. Without that stack, only the start of the command is known.
void read_start_of_process(const CoreFile& core, recording::Process& process) {
  process.command = split_copy(core.notes().command, " \t\n\v\f\r");
  std::erase(process.command, "");

  std::uint64_t address = find_auxiliary_vector(core);
  if (address == 0) return;
  // Each variable that was unset leaves one more null. With no variable, argv is the first list.
  for (int lists = 0; lists < 2; ++lists) {
    address -= word_size;
    for (std::size_t nulls = 0; nulls < longest_list && core.word_at(address) == 0; ++nulls)
      address -= word_size;
    std::vector<std::string> texts = read_list(core, address);
    if (!texts.empty() && core.word_at(address) == texts.size()) {
      process.command = std::move(texts);
      return;
    }
    for (const std::string& variable : texts) {
      const std::size_t equals = variable.find('=');
      if (equals == std::string::npos || !recording::may_record(variable)) continue;
      process.environment[variable.substr(0, equals)] = variable.substr(equals + 1);
    }
  }
}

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
    const auto owner = std::ranges::find(threads, python::linux_tid(memory, interpreter, *thread),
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
  const auto variable =
      stacks::python::find_export(memory, link_map_of(core, memory), "__abort_msg");
  const std::uint64_t message = memory.word_at(variable.address).value_or(0);
  if (message == 0) return {};
  const std::string_view text =
      core.bytes_from(message + sizeof(std::uint32_t)).substr(0, longest_text);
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
                    name, size_text(core.size()), size_text(core.whole_size())));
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
  if (symbols::is_gpu_core(fd)) {
    read_gpu_core(fd, name, evidence);
    return;
  }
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
  process.last_seen = {};  // needed only for naming; a core is not a supervisor's snapshot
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
