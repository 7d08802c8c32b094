// A child reads each process, since a read blocks while the process holds its mmap lock.

#include "supervisor/live/take_snapshots.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <thread>

#include "lib/os/child_process.h"
#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/os/proc.h"
#include "lib/os/sockets.h"
#include "lib/os/tasks.h"
#include "supervisor/crash/answering_child.h"
#include "supervisor/crash/name_stacks.h"
#include "supervisor/memory/process_tree.h"
#include "supervisor/spool/job_folder.h"
#include "supervisor/tracing/snapshot_store.h"

namespace cutriage::supervisor {
namespace {

using namespace std::chrono_literals;
using recording::JobSnapshots;
using recording::LiveProcess;
using recording::UnnamedStacks;

constexpr std::size_t most_named_at_once = 4;  // since naming takes memory
constexpr auto longest_copying = 15s;
constexpr auto longest_live_naming = 90s;
constexpr char copied_mark = '\n';

LiveProcess describe(pid_t pid) {
  const pid_t parent = os::status_of(pid, pid).parent;
  LiveProcess process{
      .parent_pid = os::status_of(parent, parent).inner_tid,
      .resident = os::amount_of(os::read_task_file(pid, pid, "status"), "VmRSS").value_or(0)};
  for (const pid_t tid : os::threads_of(pid)) {
    const os::TaskStatus status = os::status_of(pid, tid);
    if (status.has_ended) continue;
    const std::string wait = status.state == 'D' ? os::read_task_file(pid, tid, "wchan") : "";
    process.threads.push_back(
        {status.inner_tid, status.name, std::string(1, status.state), wait == "0" ? "" : wait});
  }
  return process;
}

// A thread is known by its Python frames alone if it could not be read in any round.
void add_stacks(const std::vector<Snapshot>& copies, recording::Process& raw, LiveProcess& live) {
  std::map<int, std::vector<recording::RawStack>> by_tid;
  for (const Snapshot& copy : copies) {
    for (recording::SeenThread& thread : unwind_snapshot(raw, copy))
      by_tid[thread.tid].push_back(std::move(thread.stack));
  }
  for (recording::LiveThread& thread : live.threads) {
    thread.keeps_gil = copies.size() > 1 && std::ranges::all_of(copies, [&](const Snapshot& copy) {
                         return copy.gil_holder == thread.tid;
                       });
    std::vector<recording::RawStack>& stacks = by_tid[thread.tid];
    const auto is_native = [](const recording::RawStack& each) { return !each.addresses.empty(); };
    const bool has_native = std::ranges::any_of(stacks, is_native);
    for (recording::RawStack& stack : stacks) {
      if (has_native ? !is_native(stack) : stack.python.frames.empty()) continue;
      thread.stacks.push_back(raw.last_seen.threads.size());
      raw.last_seen.threads.push_back({.stack = std::move(stack)});
    }
  }
}

JobSnapshots copy_process(pid_t pid, const SnapshotPlan& plan, int output) {
  os::end_me_after(longest_copying);
  const tracing::SnapshotStore store({}, pid);
  tracing::ProgramImage image(pid, os::live_thread_of(pid));
  LiveProcess live = describe(pid);
  std::vector<Snapshot> copies;
  for (int round = 0; round < plan.rounds; ++round) {
    if (round != 0) std::this_thread::sleep_for(plan.pause);
    Snapshot copy = read_live_process(pid, image, plan.reading);
    if (!memory::is_living(pid)) break;
    copies.push_back(std::move(copy));
    if (!copies.back().problem.empty()) break;
  }
  os::write_all(output, {&copied_mark, 1});
  if (copies.empty()) return {};

  recording::Process raw = store.process_with_modules(copies.back());
  live.pid = raw.pid;
  live.command = std::exchange(raw.command, {});
  live.environment = std::exchange(raw.environment, {});
  live.problem = copies.back().problem;
  add_stacks(copies, raw, live);
  JobSnapshots result{.processes = {std::move(live)}};
  if (std::ranges::none_of(copies, [](const Snapshot& copy) { return copy.unread_threads == 0; }))
    result.notes.emplace_back(unread_threads_note);
  result.stacks.resize(raw.last_seen.threads.size());
  result.unnamed.push_back({std::move(raw)});
  return result;
}

// Forked workers have the same modules, and are named together.
std::string layout_of(const recording::Process& process) {
  std::string key;
  for (const recording::Module& module : process.modules)
    key += fmt::format("{}:{}:{}\n", module.start, module.build_id, module.path);
  return key;
}

std::string key_of(const recording::RawStack& stack) {
  std::string key = fmt::format("{}", fmt::join(stack.addresses, " "));
  for (const recording::PythonFrame& frame : stack.python.frames)
    key += fmt::format("\n{}:{}:{}", frame.file, frame.line, frame.function);
  return key;
}

// Adds a group of processes with one layout, and each of their stacks once.
void add_group(std::vector<JobSnapshots*>& parts, JobSnapshots& whole) {
  UnnamedStacks group{parts.front()->unnamed.front().process, whole.stacks.size()};
  std::vector<recording::SeenThread>& distinct = group.process.last_seen.threads;
  distinct.clear();
  std::map<std::string, std::size_t> places;
  for (JobSnapshots* part : parts) {
    const auto& raw = part->unnamed.front().process.last_seen.threads;
    for (recording::LiveThread& thread : part->processes.front().threads) {
      for (std::size_t& stack : thread.stacks) {
        const auto [place, is_new] =
            places.try_emplace(key_of(raw.at(stack).stack), distinct.size());
        if (is_new) distinct.push_back(raw.at(stack));
        stack = group.first_stack + place->second;
      }
    }
  }
  whole.stacks.resize(group.first_stack + distinct.size());
  recording::take_names(group, name_stacks(group.process, nullptr, {}), whole);
  whole.unnamed.push_back(std::move(group));
}

void merge(std::vector<JobSnapshots>& parts, JobSnapshots& whole) {
  std::map<std::string, std::size_t> numbers;
  std::vector<std::vector<JobSnapshots*>> groups;  // the largest process's group first
  for (JobSnapshots& part : parts) {
    const auto [number, is_new] =
        numbers.try_emplace(layout_of(part.unnamed.front().process), groups.size());
    (is_new ? groups.emplace_back() : groups[number->second]).push_back(&part);
  }
  for (std::vector<JobSnapshots*>& group : groups) add_group(group, whole);
  for (JobSnapshots& part : parts) {
    whole.processes.push_back(std::move(part.processes.front()));
    recording::take_names({}, {.notes = std::move(part.notes)}, whole);
  }
}

// None if the child has failed.
template <typename Parse>
auto parsed_answer(const AnsweringChild& child, os::Clock::time_point deadline, Parse parse)
    -> std::optional<decltype(parse(""))> {
  try {
    return parse(child.answer(deadline));
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

}  // namespace

JobSnapshots take_unnamed_snapshots(const std::vector<pid_t>& processes, const SnapshotPlan& plan) {
  JobSnapshots result{.host = host_name(), .time_ns = os::wall_clock_ns()};
  std::vector<AnsweringChild> copiers;
  try {
    for (const pid_t pid :
         std::span(processes).first(std::min(processes.size(), plan.most_processes)))
      copiers.emplace_back(
          [&](int output) { return recording::snapshots_text(copy_process(pid, plan, output)); });
  } catch (const std::system_error& error) {
    result.notes.push_back(fmt::format("cutriage {}.", error.what()));
  }
  if (copiers.size() < processes.size()) {
    result.notes.push_back(fmt::format("The {} smallest processes on {} have no snapshot.",
                                       processes.size() - copiers.size(), result.host));
  }
  const auto deadline = os::Clock::now() + longest_copying;
  for (const AnsweringChild& copier : copiers)
    os::is_readable_within(copier.output(), deadline - os::Clock::now());
  if (plan.on_copied) plan.on_copied();

  std::vector<JobSnapshots> parts;
  for (std::size_t i = 0; i < copiers.size(); ++i) {
    std::optional<JobSnapshots> part = parsed_answer(
        copiers[i], deadline,
        [](std::string_view text) { return recording::parse_snapshots(text, "a snapshot"); });
    if (part && !part->processes.empty() && !part->unnamed.empty()) {
      parts.push_back(std::move(*part));
    } else if (memory::is_living(processes[i])) {
      result.notes.push_back(fmt::format("The snapshot of process {} failed.", processes[i]));
    }
  }
  merge(parts, result);
  return result;
}

void name_snapshots(JobSnapshots& snapshots) {
  const auto deadline = os::Clock::now() + longest_live_naming;
  std::deque<std::pair<UnnamedStacks, AnsweringChild>> running;
  const auto finish_oldest = [&] {
    auto& [part, worker] = running.front();
    if (auto named = parsed_answer(worker, deadline, recording::parse_stacks)) {
      recording::take_names(part, std::move(*named), snapshots);
    } else {
      snapshots.unnamed.push_back(std::move(part));
    }
    running.pop_front();
  };
  for (UnnamedStacks& part : std::exchange(snapshots.unnamed, {})) {
    if (running.size() == most_named_at_once) finish_oldest();
    try {
      AnsweringChild worker([&](int /*output*/) {
        os::end_me_after(longest_live_naming);
        return recording::stacks_text(name_stacks(part.process));
      });
      running.emplace_back(std::move(part), std::move(worker));
    } catch (const std::system_error&) {
      snapshots.unnamed.push_back(std::move(part));  // out of processes or memory
    }
  }
  while (!running.empty()) finish_oldest();
}

}  // namespace cutriage::supervisor
