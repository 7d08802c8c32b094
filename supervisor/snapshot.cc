#include "supervisor/snapshot.h"

#include <elf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include "supervisor/child_process.h"

namespace cutriage::supervisor {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t most_per_stack = std::uint64_t{1} << 20U;
constexpr std::uint64_t most_in_all = std::uint64_t{64} << 20U;
constexpr int most_rounds = 8;  // of looking for threads that were started meanwhile

struct Region {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  bool is_vdso = false;
};

std::vector<Region> readable_regions(pid_t tid) {
  std::vector<Region> regions;
  std::ifstream maps(fmt::format("/proc/{}/maps", tid));
  for (std::string line; std::getline(maps, line);) {
    Region region{.is_vdso = line.ends_with("[vdso]")};
    char dash = 0;
    std::string permissions;
    std::istringstream(line) >> std::hex >> region.start >> dash >> region.end >> permissions;
    if (permissions.starts_with('r')) regions.push_back(region);
  }
  return regions;
}

std::string read_memory(pid_t tid, std::uint64_t start, std::uint64_t size) {
  std::string bytes(size, '\0');
  const iovec local{bytes.data(), bytes.size()};
  const iovec remote{reinterpret_cast<void*>(start), bytes.size()};
  bytes.resize(std::max<ssize_t>(process_vm_readv(tid, &local, 1, &remote, 1, 0), 0));
  return bytes;
}

// A job may be in a pid namespace of its own. The last NSpid is the number that it knows.
ThreadSnapshot identify(pid_t pid, pid_t tid) {
  ThreadSnapshot thread{.tid = tid};
  std::ifstream status(fmt::format("/proc/{}/task/{}/status", pid, tid));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("Name:\t")) thread.name = line.substr(line.find('\t') + 1);
    if (line.starts_with("NSpid:\t")) thread.tid = std::stoi(line.substr(line.rfind('\t') + 1));
  }
  return thread;
}

}  // namespace

StoppedProcess::StoppedProcess(pid_t pid) : pid_(pid) {
  for (int round = 0; round < most_rounds && interrupted_.empty() && interrupt_new_threads();
       ++round) {
    await_stops();
  }
}

StoppedProcess::~StoppedProcess() {
  for (const auto& [tid, signal] : stopped_) {
    ptrace(PTRACE_DETACH, tid, nullptr, static_cast<std::uintptr_t>(signal));
  }
}

bool StoppedProcess::interrupt_new_threads() {
  std::error_code gone;
  for (const auto& task :
       std::filesystem::directory_iterator(fmt::format("/proc/{}/task", pid_), gone)) {
    const pid_t tid = std::stoi(task.path().filename());
    if (std::ranges::find(seen_, tid) != seen_.end()) continue;
    seen_.push_back(tid);
    if (ptrace(PTRACE_SEIZE, tid, nullptr, nullptr) == 0 &&
        ptrace(PTRACE_INTERRUPT, tid, nullptr, nullptr) == 0) {
      interrupted_.push_back(tid);
    } else if (errno != ESRCH) {
      refusal_ = errno;
    }
  }
  return !interrupted_.empty();
}

void StoppedProcess::await_stops() {
  const auto deadline = Clock::now() + 1s;
  const auto has_answered = [&](pid_t tid) {
    int status = 0;
    const pid_t result = waitpid(tid, &status, WNOHANG | __WALL);
    if (result > 0 && WIFSTOPPED(status)) {
      const bool is_ptrace_event = (status >> 16) != 0;
      stopped_[tid] = is_ptrace_event ? 0 : WSTOPSIG(status);
    }
    return result != 0;
  };
  while (std::erase_if(interrupted_, has_answered),
         !interrupted_.empty() && Clock::now() < deadline) {
    std::this_thread::sleep_for(100us);
  }
}

Snapshot StoppedProcess::copy(const std::vector<std::uint64_t>& more_stack_pointers) const {
  Snapshot snapshot;
  if (stopped_.empty()) {
    snapshot.problem =
        fmt::format("ptrace was refused ({})", std::generic_category().message(refusal_));
    return snapshot;
  }
  if (!interrupted_.empty()) {
    snapshot.problem = fmt::format("{} threads did not stop within a second", interrupted_.size());
  }

  std::vector<std::uint64_t> stack_pointers = more_stack_pointers;
  for (const auto& entry : stopped_) {
    elf_gregset_t registers{};
    iovec buffer{&registers, sizeof(registers)};
    if (ptrace(PTRACE_GETREGSET, entry.first, std::uintptr_t{NT_PRSTATUS}, &buffer) != 0) continue;
    snapshot.threads.push_back(identify(pid_, entry.first));
    snapshot.threads.back().registers = stacks::registers_of(registers);
    stack_pointers.push_back(snapshot.threads.back().registers.sp);
  }

  const pid_t live = stopped_.begin()->first;  // the main thread may have exited
  const std::vector<Region> regions = readable_regions(live);
  const std::uint64_t share = std::min(most_per_stack, most_in_all / (stack_pointers.size() + 1));
  for (const std::uint64_t sp : stack_pointers) {
    // After an overflow the stack pointer is below its stack.
    const auto region = std::ranges::upper_bound(regions, sp, {}, &Region::end);
    if (region == regions.end()) continue;
    const std::uint64_t start = std::max(sp - stacks::architecture.red_zone, region->start);
    const std::uint64_t size = start < region->end ? std::min(region->end - start, share) : 0;
    snapshot.memory.add(start, read_memory(live, start, size));
  }
  if (const auto vdso = std::ranges::find_if(regions, &Region::is_vdso); vdso != regions.end()) {
    snapshot.memory.add(vdso->start, read_memory(live, vdso->start, vdso->end - vdso->start));
  }
  return snapshot;
}

}  // namespace cutriage::supervisor
