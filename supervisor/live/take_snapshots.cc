// A child copies each process, and exits at once: nothing else releases a thread that was asked to
// stop and has not. A child of that child does the naming, which takes far longer.

#include "supervisor/live/take_snapshots.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <thread>

#include "supervisor/job_folder.h"
#include "supervisor/memory/kernel_files.h"
#include "supervisor/memory/process_tree.h"
#include "supervisor/name_stacks.h"
#include "supervisor/snapshot.h"
#include "supervisor/tracing/snapshot_store.h"
#include "supervisor/tracing/tasks.h"

namespace cutriage::supervisor {
namespace {

using namespace std::chrono_literals;
using recording::Frame;
using recording::JobSnapshots;
using recording::LiveProcess;

constexpr std::size_t most_processes = 512;
constexpr std::size_t most_named_at_once = 4;
constexpr auto longest_copying = 15s;
constexpr auto longest_naming = 90s;

// With their start times, since a number may be used again.
std::map<pid_t, std::uint64_t> left_out;

std::uint64_t start_of(pid_t pid) {
  constexpr int start_time = 22;
  return tracing::stat_field(pid, pid, start_time);
}

bool is_left_out(pid_t pid) {
  const auto found = left_out.find(pid);
  return found != left_out.end() && found->second == start_of(pid);
}

// Adds each stack once.
class StackTable {
 public:
  explicit StackTable(JobSnapshots& snapshots) : stacks_(&snapshots.stacks) {}

  std::size_t add(std::vector<Frame> frames) {
    const auto [entry, is_new] = places_.try_emplace(recording::stack_key(frames), stacks_->size());
    if (is_new) stacks_->push_back(std::move(frames));
    return entry->second;
  }

 private:
  std::vector<std::vector<Frame>>* stacks_;
  std::map<std::string, std::size_t> places_;
};

// Before it is stopped, which would change each thread's state.
LiveProcess describe(pid_t pid) {
  const pid_t parent = tracing::status_of(pid, pid).parent;
  LiveProcess process{
      .parent_pid = tracing::status_of(parent, parent).inner_tid,
      .resident =
          memory::amount_of(tracing::read_task_file(pid, pid, "status"), "VmRSS").value_or(0)};
  for (const pid_t tid : tracing::threads_of(pid)) {
    const tracing::TaskStatus status = tracing::status_of(pid, tid);
    if (status.has_ended) continue;
    const std::string wait = status.state == 'D' ? tracing::read_task_file(pid, tid, "wchan") : "";
    process.threads.push_back(
        {status.inner_tid, status.name, std::string(1, status.state), wait == "0" ? "" : wait});
  }
  return process;
}

// A process that SIGTERM is ending waits for us in the injector, above the signal's trampoline.
void drop_stop_handler(std::vector<Frame>& frames) {
  auto last = std::ranges::find_if(frames, [](const Frame& frame) {
    return frame.function.starts_with("cutriage::injector::crash::on_stop_request") ||
           (frame.function == "on_stop_request" &&
            frame.module.find("libcutriage") != std::string::npos);
  });
  if (frames.end() - last > 2) frames.erase(frames.begin(), last + 2);
}

JobSnapshots name_copies(LiveProcess live, const tracing::SnapshotStore& store,
                         const std::vector<Snapshot>& copies) {
  recording::Process process = store.process_with_modules(copies.back());
  live.pid = process.pid;
  live.command = process.command;
  live.environment = process.environment;
  live.problem = copies.back().problem;
  std::vector<recording::SeenThread> threads;
  for (const Snapshot& copy : copies) {
    std::ranges::move(unwind_snapshot(process, copy), std::back_inserter(threads));
  }
  process.last_seen.threads = std::move(threads);
  recording::ProcessStacks named = name_stacks(process);

  JobSnapshots result{.notes = std::move(named.notes)};
  StackTable stacks(result);
  for (recording::ThreadStack& thread : named.threads) {
    const auto seen = std::ranges::find(live.threads, thread.tid, &recording::LiveThread::tid);
    if (seen == live.threads.end()) continue;
    drop_stop_handler(thread.frames);
    seen->stacks.push_back(stacks.add(std::move(thread.frames)));
  }
  result.processes.push_back(std::move(live));
  return result;
}

// Naming takes memory, so only a few do it at a time. The kernel frees the lock of one that dies.
void set_lock(int locks, std::size_t number, short type) {
  const auto byte = static_cast<off_t>(number % most_named_at_once);
  const flock range{.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
  fcntl(locks, F_SETLKW, &range);
}

void copy_and_name(pid_t pid, const SnapshotPlan& plan, int locks, std::size_t number, int output) {
  end_me_after(longest_copying);
  const tracing::SnapshotStore store({}, pid);
  const LiveProcess live = describe(pid);
  std::vector<Snapshot> copies;
  for (int round = 0; round < plan.rounds; ++round) {
    if (round != 0) std::this_thread::sleep_for(plan.pause);
    Snapshot copy = StoppedProcess(pid, plan.threads).copy({});
    if (copy.threads.empty() && !memory::is_living(pid)) break;
    if (!copy.threads.empty() || copies.empty()) copies.push_back(std::move(copy));
    if (!copies.back().problem.empty()) break;
  }
  if (copies.empty()) return;
  fork_child({locks, output}, [&] {
    end_me_after(longest_naming);
    set_lock(locks, number, F_WRLCK);
    const std::string text = recording::snapshots_text(name_copies(live, store, copies));
    set_lock(locks, number, F_UNLCK);
    recording::write_all(output, text);
  });
}

void merge(JobSnapshots part, StackTable& stacks, JobSnapshots& whole) {
  for (LiveProcess& process : part.processes) {
    for (recording::LiveThread& thread : process.threads) {
      for (std::size_t& stack : thread.stacks) stack = stacks.add(part.stacks[stack]);
    }
    whole.processes.push_back(std::move(process));
  }
  for (std::string& note : part.notes) {
    if (std::ranges::count(whole.notes, note) == 0) whole.notes.push_back(std::move(note));
  }
}

struct Copier {
  pid_t process;
  pid_t pid;
  Descriptor output;
};

std::vector<Copier> start_copiers(const std::vector<pid_t>& processes, const SnapshotPlan& plan) {
  const Descriptor locks(memfd_create("naming", MFD_CLOEXEC));
  std::vector<Copier> copiers;
  for (const pid_t process : processes) {
    std::array<int, 2> ends{};
    if (copiers.size() == most_processes || pipe2(ends.data(), O_CLOEXEC) != 0) break;
    Descriptor ours(ends[0]);
    const Descriptor theirs(ends[1]);
    try {
      const pid_t pid = fork_child({locks.get(), theirs.get()}, [&] {
        copy_and_name(process, plan, locks.get(), copiers.size(), theirs.get());
      });
      copiers.push_back({process, pid, std::move(ours)});
    } catch (const std::system_error&) {
      break;  // out of processes or memory
    }
  }
  return copiers;
}

}  // namespace

JobSnapshots take_snapshots(const std::vector<pid_t>& processes, const SnapshotPlan& plan) {
  JobSnapshots result{.host = host_name(), .time_ns = wall_clock_ns()};
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const std::vector<Copier> copiers = start_copiers(processes, plan);
  if (copiers.size() < processes.size()) {
    result.notes.push_back(fmt::format("The {} smallest processes on {} were not looked at.",
                                       processes.size() - copiers.size(), result.host));
  }
  const auto copied_by = Clock::now() + longest_copying;
  for (const Copier& copier : copiers) wait_or_kill(copier.pid, copied_by - Clock::now());
  if (plan.on_copied) plan.on_copied();

  StackTable stacks(result);
  const auto named_by = Clock::now() + longest_naming;
  for (const Copier& copier : copiers) {
    try {
      const std::string text = receive_text(copier.output.get(), named_by - Clock::now());
      merge(recording::parse_snapshots(text, "a snapshot"), stacks, result);
    } catch (const std::runtime_error&) {
      if (!memory::is_living(copier.process)) continue;
      result.notes.push_back(fmt::format("The snapshot of process {} failed.", copier.process));
    }
  }
  const auto reaped_by = Clock::now() + 1s;
  while (waitpid(-1, nullptr, WNOHANG) >= 0 && Clock::now() < reaped_by) {
    std::this_thread::sleep_for(200us);
  }
  return result;
}

void leave_out_present_descendants() {
  siginfo_t unused{};
  if (waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT) != 0) return;
  for (const pid_t pid : processes_under(getpid())) left_out[pid] = start_of(pid);
}

std::vector<pid_t> processes_under(pid_t ancestor) {
  std::multimap<pid_t, std::pair<std::uint64_t, pid_t>> children;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error); !error && entry != end(entry);
       entry.increment(error)) {
    const auto number = memory::leading_number(entry->path().filename().native());
    if (!number) continue;
    const auto pid = static_cast<pid_t>(*number);
    if (is_left_out(pid)) continue;
    const std::string status = memory::read_text(memory::proc_path(pid, "status"));
    children.emplace(memory::amount_of(status, "PPid").value_or(0),
                     std::pair(memory::amount_of(status, "VmRSS").value_or(0), pid));
  }
  std::vector<std::pair<std::uint64_t, pid_t>> found{{0, ancestor}};
  for (std::size_t i = 0; i < found.size(); ++i) {
    while (auto child = children.extract(found[i].second)) found.push_back(child.mapped());
  }
  std::ranges::sort(found, std::greater());
  std::vector<pid_t> processes;
  for (const auto& [resident, pid] : found) {
    if (pid != ancestor && memory::is_living(pid) && !tracing::runs_our_program(pid)) {
      processes.push_back(pid);
    }
  }
  return processes;
}

}  // namespace cutriage::supervisor
