#include "supervisor/crash/name_stacks.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <set>

#include "lib/os/clock.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/format/process_format.h"
#include "lib/recording/store/run_folder.h"
#include "lib/recording/store/snapshot_file.h"
#include "lib/symbols/symbolizer.h"
#include "lib/symbols/tail_calls.h"
#include "lib/text/strings.h"
#include "supervisor/crash/answering_child.h"
#include "supervisor/crash/merge_python.h"
#include "supervisor/crash/snapshot.h"
#include "supervisor/launch/job_limits.h"

namespace cutriage::supervisor {
namespace {

using recording::Frame;
using recording::Process;
using recording::RawStack;

struct Request {
  RawStack stack;
  bool starts_at_pc;  // else with a return address, like the rest
  std::vector<Frame>* frames;
  bool has_crashed = false;
};

std::uint32_t last_generation_of(const Process& process) {
  std::uint32_t last = 0;
  for (const auto& module : process.modules) last = std::max(last, module.last_generation);
  return last;
}

class Namer {
 public:
  Namer(const Process& process, const Snapshot* snapshot, os::Clock::time_point deadline)
      : process_(&process), snapshot_(snapshot), deadline_(deadline) {}

  // Generations that saw the same modules share their files.
  symbols::ModuleFiles& files_for(std::uint32_t generation) {
    symbols::ModuleFiles*& known = by_generation_[generation];
    if (known != nullptr) return *known;
    std::vector<std::size_t> loaded;
    std::vector<symbols::Module> modules;
    for (std::size_t i = 0; i < process_->modules.size(); ++i) {
      const recording::Module& module = process_->modules[i];
      if (generation < module.first_generation || generation > module.last_generation) continue;
      loaded.push_back(i);
      const bool has_image = snapshot_ != nullptr && !module.path.starts_with('/');
      modules.push_back({module.path, module.build_id, module.modified_ns, module.start, module.end,
                         module.bias, has_image ? snapshot_->memory.piece_at(module.start) : ""});
    }
    known = &files_.try_emplace(loaded, std::move(modules)).first->second;
    known->give_up_at(deadline_);
    return *known;
  }

  void name(std::vector<Request>& requests) {
    std::map<symbols::ModuleFiles*, std::vector<Request*>> by_files;
    for (Request& request : requests) {
      by_files[&files_for(latest_generation_of(request))].push_back(&request);
    }
    for (const auto& [files, group] : by_files) {
      std::vector<std::uint64_t> addresses;
      std::vector<std::uint64_t> brief;
      symbols::TailCalls tail_calls;
      for (Request* request : group) {
        tail_calls.restore(*files, request->stack.addresses, request->starts_at_pc);
        for (std::size_t i = 0; i < request->stack.addresses.size(); ++i) {
          const std::uint64_t address = instruction(*request, i);
          (is_brief(*request, i, files->module_at(address)) ? brief : addresses).push_back(address);
        }
      }
      const symbols::SourceFrames names = symbols::symbolize(*files, addresses, brief);
      for (const Request* request : group) fill(*request, *files, names);
    }
  }

  void add_problems(std::vector<std::string>& notes) const {
    for (const auto& entry : files_) {
      for (const std::string& problem : entry.second.problems()) {
        if (std::ranges::find(notes, problem) == notes.end()) notes.push_back(problem);
      }
    }
  }

 private:
  // A return address may already belong to the next line, or the next function.
  static std::uint64_t instruction(const Request& request, std::size_t index) {
    return request.stack.addresses[index] - (index == 0 && request.starts_at_pc ? 0 : 1);
  }

  // Reports show Python's frames in place of the interpreter's, whose lines would take half of
  // their time.
  static bool is_brief(const Request& request, std::size_t index, const symbols::Module* module) {
    constexpr std::size_t at_a_crash = 3;
    return module != nullptr && module->is_python() && !(request.has_crashed && index < at_a_crash);
  }

  // Each dlopen starts a generation, and each generation reads its files again. So a stack uses the
  // latest generation, unless a module at one of its addresses has changed.
  [[nodiscard]] std::uint32_t latest_generation_of(const Request& request) const {
    const std::uint32_t own = request.stack.module_generation;
    const std::uint32_t latest = std::max(own, last_generation_of(*process_));
    for (const recording::Module& module : process_->modules) {
      const bool was_there = module.first_generation <= own;
      if (module.last_generation < own || (was_there && module.last_generation == latest)) continue;
      const auto lies_in_it = [&](std::uint64_t at) {
        return module.start <= at && at <= module.end;
      };
      if (std::ranges::any_of(request.stack.addresses, lies_in_it)) return own;
    }
    return latest;
  }

  static void fill(const Request& request, const symbols::ModuleFiles& files,
                   const symbols::SourceFrames& names) {
    for (std::size_t i = 0; i < request.stack.addresses.size(); ++i) {
      const std::uint64_t address = request.stack.addresses[i];
      const symbols::Module* module = files.module_at(instruction(request, i));
      std::vector<symbols::SourceFrame> sources = names.at(instruction(request, i));
      // A crash at the same address must not make equal stacks differ.
      if (is_brief(request, i, module)) sources = {{sources.back().function}};
      for (const symbols::SourceFrame& source : sources) {
        request.frames->push_back({.address = address,
                                   .module = module != nullptr ? module->path : "",
                                   .offset = module != nullptr ? address - module->bias : 0,
                                   .function = source.function,
                                   .file = source.file,
                                   .line = source.line,
                                   .inlined = true});
      }
      request.frames->back().inlined = false;
    }
    merge_python(*request.frames, request.stack.python.frames);
  }

  const Process* process_;
  const Snapshot* snapshot_;
  os::Clock::time_point deadline_;
  std::map<std::vector<std::size_t>, symbols::ModuleFiles> files_;
  std::map<std::uint32_t, symbols::ModuleFiles*> by_generation_;
};

struct RawThread {
  int tid;
  std::string name;
  RawStack stack;
  symbols::ThreadStart start;
};

std::vector<RawThread> list_threads(const Process& process, const Snapshot* snapshot) {
  std::vector<RawThread> threads;
  for (const recording::Crash& crash : process.crashes) {
    RawStack stack = crash.stack;
    if (stack.addresses.empty()) stack.addresses = {crash.pc};
    threads.push_back({crash.tid,
                       crash.thread_name,
                       std::move(stack),
                       {.registers = {crash.pc, crash.sp, crash.link, crash.registers},
                        .called_bad_address = crash.signal == SIGSEGV && crash.code > 0 &&
                                              crash.address == crash.pc}});
  }
  for (const recording::SeenThread& thread : process.last_seen.threads) {
    threads.push_back({thread.tid, thread.name, thread.stack});
  }
  if (snapshot == nullptr) return threads;
  std::set<int> listed;
  for (const RawThread& thread : threads) listed.insert(thread.tid);
  for (const ThreadSnapshot& thread : snapshot->threads) {
    if (listed.contains(thread.tid)) continue;
    threads.push_back({thread.tid,
                       thread.name,
                       {},
                       {.registers = thread.registers, .is_blocked = thread.is_blocked}});
  }
  return threads;
}

// The longer stack wins: the injector's own unwinding works even if a binary has been replaced.
void unwind(std::vector<RawThread>& threads, const Process& process, const Snapshot& snapshot,
            Namer& namer) {
  const std::uint32_t generation = last_generation_of(process);
  std::vector<symbols::ThreadStart> starts;
  starts.reserve(threads.size());
  for (const RawThread& thread : threads) starts.push_back(thread.start);
  auto stacks = symbols::unwind_threads(namer.files_for(generation), snapshot.memory, starts);
  for (std::size_t i = 0; i < threads.size(); ++i) {
    if (stacks[i].size() < threads[i].stack.addresses.size()) continue;
    threads[i].stack.addresses = std::move(stacks[i]);
    threads[i].stack.module_generation = generation;
  }
}

// A thread may be listed twice: by the main interpreter, and by a subinterpreter.
void add_python_threads(std::vector<RawThread>& threads,
                        const std::vector<recording::PythonThread>& python) {
  std::map<int, std::size_t> places;
  for (std::size_t i = 0; i < threads.size(); ++i) places.emplace(threads[i].tid, i);
  std::set<int> added;
  for (const recording::PythonThread& found : python) {
    if (!added.insert(found.tid).second) continue;
    const auto [place, is_new] = places.emplace(found.tid, threads.size());
    if (is_new) threads.push_back({found.tid});
    std::vector<recording::PythonFrame>& frames = threads[place->second].stack.python.frames;
    if (found.frames.size() > frames.size()) frames = found.frames;
  }
}

std::vector<RawThread> threads_with_stacks(const Process& process, const Snapshot* snapshot,
                                           Namer& namer) {
  std::vector<RawThread> threads = list_threads(process, snapshot);
  if (snapshot != nullptr && !snapshot->threads.empty()) {
    unwind(threads, process, *snapshot, namer);
    add_python_threads(threads, snapshot->python);
    for (RawThread& thread : threads) thread.stack.python.unread_version = snapshot->unread_python;
  } else if (!process.crashes.empty()) {
    add_python_threads(threads, process.crashes.front().stack.python.others);
  }
  return threads;
}

void note_missing_threads(const Process& process, const Snapshot* snapshot,
                          std::vector<std::string>& notes) {
  if (const std::string& problem = process.last_seen.problem; !problem.empty()) {
    notes.push_back(fmt::format("Stacks of process {} are missing: {}.", process.pid, problem));
  }
  if (snapshot != nullptr && !snapshot->problem.empty()) {
    notes.push_back(fmt::format("Stacks of other threads of process {} are missing: {}.",
                                process.pid, snapshot->problem));
  }
  if (process.crashes.empty() || (snapshot != nullptr && !snapshot->threads.empty())) return;
  if (const unsigned count = process.crashes.front().stack.python.others_left_out; count != 0) {
    notes.push_back(fmt::format("The crash record of process {} was full, so it omits {}.",
                                process.pid, counted(count, "more Python thread")));
  }
}

void request_failures(const recording::Failures& failures,
                      std::vector<recording::NumberedStack>& named,
                      std::vector<Request>& requests) {
  named.resize(failures.kept.size());
  for (std::size_t i = 0; i < named.size(); ++i) {
    named[i].number = failures.kept[i].number;
    requests.push_back({failures.kept[i].stack, false, &named[i].frames});
  }
}

}  // namespace

recording::ProcessStacks name_stacks(const Process& process, const Snapshot* snapshot,
                                     os::Clock::time_point deadline) {
  Namer namer(process, snapshot, deadline);
  recording::ProcessStacks result;
  const std::vector<RawThread> threads = threads_with_stacks(process, snapshot, namer);
  note_missing_threads(process, snapshot, result.notes);

  std::vector<Request> requests;
  result.threads.resize(threads.size());
  for (std::size_t i = 0; i < threads.size(); ++i) {
    result.threads[i] = {threads[i].tid, threads[i].name};
    requests.push_back(
        {threads[i].stack, true, &result.threads[i].frames, i < process.crashes.size()});
  }
  request_failures(process.host_refusals, result.host_refusals, requests);
  request_failures(process.cuda_errors, result.cuda_errors, requests);
  result.sites.reserve(process.sites.size());
  for (const auto& [site, stack] : process.sites) {
    requests.push_back({stack, false, &result.sites.emplace_back(site).frames});
  }
  namer.name(requests);
  namer.add_problems(result.notes);
  for (const Request& request : requests) {
    if (request.stack.python.unread_version == 0) continue;
    result.notes.push_back(unread_python_note(process.pid, request.stack.python.unread_version));
    break;
  }
  return result;
}

recording::ProcessStacks name_stacks_for_report(const Process& process,
                                                os::Clock::time_point deadline) {
  if (!is_memory_limited()) return name_stacks(process, nullptr, deadline);
  try {
    const AnsweringChild child([&](int /*output*/) {
      return recording::stacks_text(name_stacks(process, nullptr, deadline));
    });
    return recording::parse_stacks(child.answer(os::Clock::now() + std::chrono::minutes(1)));
  } catch (const std::exception&) {
    recording::ProcessStacks unnamed = name_stacks(process, nullptr, {});
    unnamed.notes.emplace_back(
        "Native frames have no names, since ulimit -v or -d leaves too little memory to find "
        "them.");
    return unnamed;
  }
}

std::vector<recording::SeenThread> unwind_snapshot(const Process& process,
                                                   const Snapshot& snapshot) {
  Namer namer(process, &snapshot, os::Clock::time_point::max());
  std::map<int, const ThreadSnapshot*> by_tid;
  for (const ThreadSnapshot& thread : snapshot.threads) by_tid.emplace(thread.tid, &thread);
  std::vector<recording::SeenThread> seen;
  for (RawThread& thread : threads_with_stacks(process, &snapshot, namer)) {
    seen.push_back({.tid = thread.tid, .name = thread.name, .stack = std::move(thread.stack)});
    const ThreadSnapshot* copied = by_tid[thread.tid];
    if (copied == nullptr) continue;
    seen.back().is_running = copied->is_running;
    seen.back().page_faults = copied->page_faults;
  }
  return seen;
}

}  // namespace cutriage::supervisor
