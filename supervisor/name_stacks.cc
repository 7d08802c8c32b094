#include "supervisor/name_stacks.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "recording/process_format.h"
#include "recording/run_folder.h"
#include "supervisor/merge_python.h"
#include "supervisor/snapshot.h"
#include "symbols/symbolizer.h"

namespace cutriage::supervisor {
namespace {

using recording::Frame;
using recording::Process;
using recording::RawStack;

struct Request {
  RawStack stack;
  bool starts_at_pc;  // else with a return address, like the rest
  std::vector<Frame>* frames;
};

class Namer {
 public:
  Namer(const Process& process, const Snapshot* snapshot)
      : process_(&process), snapshot_(snapshot) {}

  // Generations that saw the same modules share their files.
  symbols::ModuleFiles& files_for(std::uint32_t generation) {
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
    return files_.try_emplace(loaded, std::move(modules)).first->second;
  }

  void name(const std::vector<Request>& requests) {
    std::map<symbols::ModuleFiles*, std::vector<const Request*>> by_files;
    for (const Request& request : requests) {
      by_files[&files_for(request.stack.module_generation)].push_back(&request);
    }
    for (const auto& [files, group] : by_files) {
      std::vector<std::uint64_t> addresses;
      for (const Request* request : group) {
        for (std::size_t i = 0; i < request->stack.addresses.size(); ++i) {
          addresses.push_back(instruction(*request, i));
        }
      }
      const symbols::SourceFrames names = symbols::symbolize(*files, addresses);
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

  static void fill(const Request& request, const symbols::ModuleFiles& files,
                   const symbols::SourceFrames& names) {
    for (std::size_t i = 0; i < request.stack.addresses.size(); ++i) {
      const std::uint64_t address = request.stack.addresses[i];
      const symbols::Module* module = files.module_at(instruction(request, i));
      for (const symbols::SourceFrame& source : names.at(instruction(request, i))) {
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
  std::map<std::vector<std::size_t>, symbols::ModuleFiles> files_;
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
  if (snapshot == nullptr) return threads;
  for (const ThreadSnapshot& thread : snapshot->threads) {
    if (std::ranges::find(threads, thread.tid, &RawThread::tid) != threads.end()) continue;
    threads.push_back({thread.tid, thread.name, {}, {thread.registers}});
  }
  return threads;
}

// A crashed thread has also been unwound in place, which works where a binary has been replaced.
void unwind(std::vector<RawThread>& threads, const Process& process, const Snapshot& snapshot,
            Namer& namer) {
  std::uint32_t generation = 0;
  for (const recording::Module& module : process.modules) {
    generation = std::max(generation, module.last_generation);
  }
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

// A crashing process notes the Python frames of its other threads, for when no snapshot has them.
void add_python_threads(std::vector<RawThread>& threads, const Process& process,
                        std::vector<std::string>& notes) {
  if (process.crashes.empty()) return;
  const recording::PythonStack& noted = process.crashes.front().stack.python;
  if (noted.others_left_out != 0 && threads.size() == process.crashes.size()) {
    notes.push_back(fmt::format("The stacks of {} more Python threads of process {} had no room.",
                                noted.others_left_out, process.pid));
  }
  for (const recording::PythonThread& other : noted.others) {
    if (std::ranges::find(threads, other.tid, &RawThread::tid) != threads.end()) continue;
    threads.push_back({.tid = other.tid, .stack = {.python = {other.frames}}});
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

recording::ProcessStacks name_stacks(const Process& process, const Snapshot* snapshot) {
  Namer namer(process, snapshot);
  recording::ProcessStacks result;
  std::vector<RawThread> threads = list_threads(process, snapshot);
  if (snapshot != nullptr && !snapshot->threads.empty()) unwind(threads, process, *snapshot, namer);
  if (snapshot != nullptr && !snapshot->problem.empty()) {
    result.notes.push_back(fmt::format("Stacks of other threads of process {} are missing: {}.",
                                       process.pid, snapshot->problem));
  }

  add_python_threads(threads, process, result.notes);

  std::vector<Request> requests;
  result.threads.resize(threads.size());
  for (std::size_t i = 0; i < threads.size(); ++i) {
    result.threads[i] = {threads[i].tid, threads[i].name};
    requests.push_back({threads[i].stack, true, &result.threads[i].frames});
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

void name_remaining_stacks(const std::filesystem::path& job_folder) {
  for (const auto& file : recording::files_with_suffix(job_folder, recording::process_suffix)) {
    if (std::filesystem::exists(recording::stacks_path(file))) continue;
    try {
      const Process process = recording::read_process(file);
      if (recording::has_stacks(process)) {
        recording::write_stacks(recording::stacks_path(file), name_stacks(process));
      }
    } catch (const std::runtime_error&) {
      continue;  // the analyzer tries again, and says what is wrong with the file
    }
  }
}

}  // namespace cutriage::supervisor
