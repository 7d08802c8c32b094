// Made-up counters and stacks go through the meter and the judgement, with no clock.

#include <gmock/gmock.h>

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "lib/os/units.h"
#include "supervisor/hang/activity.h"
#include "supervisor/hang/judgement.h"

namespace cutriage::supervisor::hang {
namespace {

using recording::Frame;
using Stack = std::vector<Frame>;

constexpr pid_t trainer = 10;
constexpr pid_t side = 11;  // a thread of the trainer's
constexpr pid_t child = 20;

Stack python(const std::string& file, const std::string& function = "f",
             const std::string& native = "/usr/bin/python3") {
  return {{.module = "/lib/libc.so.6"},
          {.module = native},
          {.function = function, .file = file, .line = 2, .python = true}};
}

class QuietJob : public testing::Test {
 protected:
  QuietJob() {
    add(trainer, trainer, Wait::lock);
    add(trainer, side, Wait::sleep);
  }

  void add(pid_t pid, pid_t tid, Wait wait, Stack stack = python("/job.py")) {
    job[pid].parent = pid == trainer ? 1 : trainer;
    job[pid].command = pid;
    job[pid].threads[tid] = {.inner_tid = tid, .wait = wait, .sleeps = 1};
    stacks[tid] = std::move(stack);
  }

  void wake(pid_t pid, pid_t tid, Counters used = {.written = 30}) {
    ++job[pid].threads[tid].sleeps;
    for (Counters* each : {&job[pid].counters, &job[pid].threads[tid].counters}) {
      each->read += used.read;
      each->written += used.written;
      each->from_disk += used.from_disk;
      each->cpu_ns += used.cpu_ns;
    }
  }

  // After ten seconds, in each of which the job does `second`.
  std::string after(const std::function<void()>& second, News news = News::none) {
    ActivityMeter meter;
    meter.add(job, {}, os::second);
    meter.restart_quiet_time(true);
    for (int i = 0; i < 10; ++i) {
      second();
      const Activity activity = meter.add(job, {news}, os::second);
      if (activity.has_progressed) return "progress";
      if (!activity.busy.empty() && unseen.empty()) return "busy";
    }
    recording::JobSnapshots snapshots;
    for (const auto& [pid, process] : job) {
      auto& live = snapshots.processes.emplace_back(
          recording::LiveProcess{.pid = pid, .resident = resident[pid]});
      for (const auto& [tid, thread] : process.threads) {
        live.threads.push_back({.tid = tid, .stacks = {snapshots.stacks.size()}});
        snapshots.stacks.push_back(stacks[tid]);
      }
    }
    const Judgement judgement = judge(meter.quiet_time(), snapshots, unseen, sees_whole_job,
                                      [&](pid_t, const Frame&) { return source; });
    return std::vector{"hung", "doubt", "working"}[judgement.kind];
  }

  std::string with_ticks(pid_t pid, pid_t tid, Counters used = {.written = 30}) {
    return after([&] { wake(pid, tid, used); });
  }

  JobCounters job;
  std::map<pid_t, Stack> stacks;
  std::map<pid_t, std::uint64_t> resident;
  UnseenThreads unseen;
  std::string source;
  bool sees_whole_job = true;
};

TEST_F(QuietJob, ATimersSmallChoresDoNotSaveADeadlockButLargeOnesAreProgress) {
  EXPECT_EQ(with_ticks(trainer, side), "hung");
  EXPECT_EQ(with_ticks(trainer, side, {40'000, 2000, 0, 0, 20 * os::millisecond}), "hung");
  EXPECT_EQ(with_ticks(trainer, side, {.written = 12'000}), "progress");
  EXPECT_EQ(with_ticks(trainer, side, {.read = 100'000}), "progress");
  EXPECT_EQ(with_ticks(trainer, side, {.from_disk = 512}), "progress");
  EXPECT_EQ(with_ticks(trainer, side, {.cpu_ns = 100 * os::millisecond}), "progress");
  job[trainer].threads[side].wait = Wait::storage;
  EXPECT_EQ(after([] {}), "progress");
}

TEST_F(QuietJob, ANativeEventLoopThatSeldomDirtiesAPageWritesNoFile) {
  add(trainer, side, Wait::event_loop, {{.module = "/lib/libtorch_cpu.so"}});
  const auto dirtying_every = [&](int seconds) {
    return after([&, second = 0]() mutable {
      wake(trainer, side, {.read = 134, .written = 505});
      if (++second % seconds == 0) job[trainer].threads[side].counters.to_disk += 65536;
    });
  };
  EXPECT_EQ(dirtying_every(5), "hung");
  EXPECT_EQ(dirtying_every(1), "doubt");
}

TEST_F(QuietJob, ALineThatAMonitorRepeatsIsNotTakenForANativeEventLoops) {
  const auto second = [&] {
    wake(trainer, side);
    wake(trainer, 12, {.read = 4000, .written = 16'000});  // the store of 32 nodes
  };
  add(trainer, 12, Wait::event_loop, {{.module = "/lib/libtorch_cpu.so"}});
  EXPECT_EQ(after(second, News::repeat), "hung");
  EXPECT_EQ(after(second, News::redraw), "hung");
  stacks[12] = python("/lib/selectors.py");
  EXPECT_EQ(after(second, News::repeat), "doubt");
}

TEST_F(QuietJob, TorchrunsOwnThreadsAreSetAside) {
  stacks[trainer] = python("/torch/distributed/elastic/agent/server/api.py");
  const auto second = [&] {
    wake(trainer, trainer, {});
    wake(trainer, side);
  };
  EXPECT_EQ(after(second), "doubt");
  stacks[side] = python("/torch/distributed/elastic/rendezvous/utils.py");
  EXPECT_EQ(after(second), "hung");
}

TEST_F(QuietJob, TheMainThreadsSmallStepsAreProgress) {
  job[trainer].threads[trainer].wait = Wait::sleep;
  EXPECT_EQ(with_ticks(trainer, trainer, {.read = 1}), "progress");
  EXPECT_EQ(with_ticks(trainer, trainer, {.cpu_ns = 12 * os::millisecond}), "progress");
  EXPECT_EQ(with_ticks(trainer, trainer, {.cpu_ns = 2 * os::millisecond}), "doubt");
  EXPECT_EQ(with_ticks(trainer, trainer, {.cpu_ns = 90'000}), "hung");
  EXPECT_EQ(after([&] { wake(trainer, trainer); }, News::repeat), "progress");
  EXPECT_EQ(after([&] { wake(trainer, trainer); }, News::redraw), "doubt");
}

TEST_F(QuietJob, AThreadThatTheMainThreadMayBeWaitingForIsNeverSetAside) {
  for (const Stack& wait : {python("/lib/threading.py", "wait"), python("/lib/queue.py"),

                            python("/job.py", "f", "/hf_xet.abi3.so"), Stack()}) {
    stacks[trainer] = wait;
    EXPECT_EQ(with_ticks(trainer, side), "doubt");
  }
  stacks[trainer] = python("/lib/concurrent/futures/_base.py");
  EXPECT_EQ(with_ticks(trainer, side), "working");
  stacks[trainer] = python("/lib/threading.py", "join");
  EXPECT_EQ(with_ticks(trainer, side), "working");
  add(trainer, 12, Wait::lock);
  EXPECT_EQ(with_ticks(trainer, side), "doubt");
}

TEST_F(QuietJob, AMainThreadMaySleepToLetATimerWorkUnlessARankWaits) {
  add(child, child, Wait::sleep);
  for (const Wait wait : {Wait::timed_lock, Wait::sleep}) {
    job[trainer].threads[trainer].wait = wait;
    EXPECT_EQ(with_ticks(trainer, side), "doubt");
    EXPECT_EQ(with_ticks(child, child), "doubt");
    EXPECT_EQ(after([] {}), "hung");
  }
  add(30, 30, Wait::lock, python("/torch/distributed/distributed_c10d.py", "f", "/libtorch.so"));
  EXPECT_EQ(with_ticks(trainer, side), "hung");
  EXPECT_EQ(with_ticks(child, child), "hung");
}

TEST_F(QuietJob, AMainThreadThatKeepsLookingMayBeWaitingForTheTimer) {
  EXPECT_EQ(after([&] {
              wake(trainer, side);
              wake(trainer, trainer, {});
            }),
            "doubt");
}

TEST_F(QuietJob, ATrickleIsNoTimer) {
  for (const Wait wait : {Wait::socket, Wait::poll, Wait::other, Wait::child}) {
    job[trainer].threads[side].wait = wait;
    EXPECT_EQ(with_ticks(trainer, side), "doubt");
  }
  job[trainer].threads[side].wait = Wait::socket;
  EXPECT_EQ(with_ticks(trainer, side, {}), "doubt");
  job[trainer].threads[trainer].wait = Wait::socket;
  EXPECT_EQ(with_ticks(trainer, trainer, {}), "working");
  EXPECT_EQ(after([] {}), "hung");
}

TEST_F(QuietJob, ATrackersOwnThreadIsSetAsideUnlessTheJobHasCalledTheTracker) {
  stacks[side] = python("/site-packages/tensorboard/summary/writer/event_file_writer.py");
  stacks[trainer] = python("/lib/queue.py");
  EXPECT_EQ(with_ticks(trainer, side), "hung");
  stacks[trainer].push_back(stacks[side].back());
  EXPECT_EQ(with_ticks(trainer, side), "doubt");
}

TEST_F(QuietJob, AChildsChoresCountUnlessItsParentIsStuckOnSomethingElse) {
  add(child, child, Wait::sleep);
  EXPECT_EQ(with_ticks(child, child), "hung");
  resident[child] = os::gib;
  EXPECT_EQ(with_ticks(child, child), "doubt");
  resident[child] = 0;
  job[trainer].threads[side].wait = Wait::child;
  EXPECT_EQ(with_ticks(child, child), "doubt");
  stacks[trainer] = python("/lib/multiprocessing/pool.py");
  job[child].command = job[trainer].command;
  EXPECT_EQ(with_ticks(child, child), "working");
  job[trainer].threads[trainer].wait = Wait::child;
  EXPECT_EQ(with_ticks(child, child), "progress");
}

TEST_F(QuietJob, ARankThatOthersWaitForIsWorkingButAnotherProgramBesideThemMayNotBe) {
  job[trainer].threads[trainer].wait = Wait::child;
  add(child, child, Wait::sleep);
  add(30, 30, Wait::lock, python("/torch/distributed/distributed_c10d.py", "f", "/libtorch.so"));
  EXPECT_EQ(with_ticks(child, child), "doubt");
  job[30].command = job[child].command;
  EXPECT_EQ(with_ticks(child, child), "progress");
}

TEST_F(QuietJob, AWaitForTheGpuIsAHangWhateverTimersAndTheDriversThreadsDo) {
  ThreadCounters& main = job[trainer].threads[trainer];
  main.wait = Wait::none;
  main.is_synchronizing = true;
  add(trainer, 12, Wait::poll, {{.module = "/libcuda.so.1"}});
  const auto second = [&] {
    wake(trainer, trainer, {.cpu_ns = os::second});
    wake(trainer, side);
    wake(trainer, 12, {.read = 8});
  };
  EXPECT_EQ(after(second), "hung");
  sees_whole_job = false;
  EXPECT_EQ(after(second), "doubt");
}

TEST_F(QuietJob, TheBytesOfShortThreadsAndChildrenBelongToWhoeverRan) {
  const auto helped = [&](pid_t tid) {
    return after([&] {
      if (tid != 0) wake(trainer, tid, {});
      job[trainer].counters.read += 5000;
    });
  };
  EXPECT_EQ(helped(side), "hung");
  EXPECT_EQ(helped(trainer), "progress");
  EXPECT_EQ(helped(0), "progress");
}

TEST_F(QuietJob, OutputCountsByWhatItSays) {
  const auto print = [&] { wake(trainer, side); };
  EXPECT_EQ(after(print, News::redraw), "hung");
  EXPECT_EQ(after(print, News::repeat), "hung");
  EXPECT_EQ(after(print, News::count), "doubt");
  EXPECT_EQ(after(print, News::fresh), "progress");
  EXPECT_EQ(after([] {}, News::repeat), "progress");
}

TEST_F(QuietJob, ALoopThatCanEndByItselfIsInDoubt) {
  source = "for part in parts:\n    get(part); time.sleep(1)\n";
  EXPECT_EQ(with_ticks(trainer, side), "doubt");
  add(child, child, Wait::sleep);
  EXPECT_EQ(with_ticks(child, child), "doubt");
  job.erase(child);
  job[trainer].threads[trainer].wait = Wait::sleep;
  source = "while not os.path.exists(ready):\n    time.sleep(1)\n";
  EXPECT_EQ(with_ticks(trainer, trainer, {}), "doubt");
  EXPECT_EQ(after([] {}), "hung");
}

TEST_F(QuietJob, OnACrowdedMachineAThreadThatPollsWaitsUntilItHasComputedWithoutAPoll) {
  ThreadCounters& proxy = job[trainer].threads[side];
  proxy.wait = Wait::none;
  const auto after_one_poll = [&](std::uint64_t cpu_ns_a_second) {
    return after([&, has_polled = false]() mutable {
      if (std::exchange(has_polled, true)) {
        proxy.counters.cpu_ns += cpu_ns_a_second;
      } else {
        ++proxy.polls;
      }
    });
  };
  EXPECT_EQ(after_one_poll(0), "hung");
  EXPECT_EQ(after_one_poll(200'000), "hung");
  EXPECT_EQ(after_one_poll(os::millisecond), "busy");
}

TEST_F(QuietJob, ABusyThreadWithNoStackLeavesADoubtThatATrackersProcessDoesNotLift) {
  for (const pid_t tid : {side, trainer}) {
    job[trainer].threads[tid].wait = Wait::none;
    unseen = {{{trainer, tid}, ""}};
    EXPECT_EQ(after([] {}), "doubt");
  }
  add(child, child, Wait::sleep);
  EXPECT_EQ(with_ticks(child, child), "doubt");
}

TEST_F(QuietJob, OnACrowdedMachineAThreadThatWantsTheCpuWorks) {
  EXPECT_EQ(after([&] {
              wake(trainer, side, {.cpu_ns = 10 * os::millisecond});
              job[trainer].threads[side].queued_ns += 900 * os::millisecond;
            }),
            "progress");
  job[trainer].threads[side].wait = Wait::none;
  EXPECT_EQ(after([] {}), "busy");
}

TEST_F(QuietJob, WhatLinuxDoesNotTellIsNotTakenForStillness) {
  for (auto& [tid, thread] : job[trainer].threads) thread = {.inner_tid = tid};
  const auto write_as = [&](pid_t tid) {
    return after([&] {
      job[trainer].counters.written += 30;
      if (tid != 0) job[trainer].threads[tid].counters.written += 30;
    });
  };
  EXPECT_EQ(write_as(side), "doubt");
  EXPECT_EQ(write_as(0), "progress");
  job[trainer].hides_io = true;
  EXPECT_EQ(with_ticks(trainer, side, {.cpu_ns = 1}), "progress");
}

}  // namespace
}  // namespace cutriage::supervisor::hang
