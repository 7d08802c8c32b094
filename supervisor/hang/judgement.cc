// A chore is set aside only on evidence from both sides: the thread wakes on a timer with no end in
// sight, and the main thread is held against its will. All other chores leave a doubt.

#include "supervisor/hang/judgement.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "lib/text/regex.h"
#include "lib/text/strings.h"
#include "supervisor/hang/main_thread.h"
#include "supervisor/hang/python_loop.h"

namespace cutriage::supervisor::hang {
namespace {

using recording::Frame;

constexpr int habitual = 3;  // samples

struct SeenProcess {
  pid_t pid = 0;
  const ProcessHabits* habits = nullptr;
  std::uint64_t resident = 0;
  SeenThread main;
  std::vector<SeenThread> others;
  MainWait wait = MainWait::other;
  bool has_children = false;
  bool is_launcher = false;  // of another command
};

bool is_stuck(MainWait wait) { return wait <= MainWait::sleep; }

bool is_on_timer(const SeenThread& thread) {
  // One that waits without a timeout is woken by another, which is judged for itself.
  return thread.habits->is_mostly_in({Wait::sleep, Wait::timed_lock, Wait::lock});
}

// Linux counts no bytes for recv and send. With a timeout, Python's sockets wait in poll.
bool is_transferring(const SeenThread& thread) {
  const ThreadHabits& habits = *thread.habits;
  if (habits.runs < 2) return false;
  return habits.is_mostly_in({Wait::socket}) ||
         (habits.is_mostly_in({Wait::socket, Wait::poll}) && thread.innermost_python() != nullptr &&
          !thread.waits_in({"/selectors.py"}));
}

// The loop of a launcher's store, or of Gloo, seems to write a file whenever it dirties a page of
// our recording anew. One that downloads does so all the time. What is printed is not theirs.
bool is_idle_native_loop(const SeenThread& thread) {
  const ThreadHabits& habits = *thread.habits;
  return !thread.stacks.empty() && thread.innermost_python() == nullptr &&
         habits.is_mostly_in({Wait::event_loop}) &&
         habits.chores + habits.redraws - habits.chats <=
             std::max(habitual - 1, habits.samples / 4);
}

bool is_active(const SeenThread& thread) {
  if (is_idle_native_loop(thread)) return false;
  return thread.habits->chores + thread.habits->redraws != 0 || is_transferring(thread);
}

// The function that a Python thread was started with.
const Frame* target_of(const SeenThread& thread) {
  if (thread.stacks.empty()) return nullptr;
  const Frame* outermost = nullptr;
  for (const Frame& frame : *thread.stacks.back()) {
    if (frame.python && !frame.file.ends_with("/threading.py") &&
        !frame.file.ends_with("/concurrent/futures/thread.py"))
      outermost = &frame;
  }
  return outermost;
}

// The job waits for a tracker's threads only when it has called the tracker, as to flush. It never
// waits for tqdm's, or for those with which torchrun sends heartbeats and echoes logs.
bool is_known_monitor(const SeenThread& thread, const SeenThread& main) {
  static const RE2 library(
      R"((-packages/(?:tensorboardX?|wandb|mlflow)/)|-packages/tqdm/|/torch/distributed/elastic/)");
  const Frame* target = target_of(thread);
  std::string tracker;
  return target != nullptr && RE2::PartialMatch(target->file, library, &tracker) &&
         main.innermost_python() != nullptr && (tracker.empty() || !main.stays_in({tracker}));
}

bool waits_for_child(const SeenThread& thread) {
  return thread.habits->is_mostly_in({Wait::child}) || thread.stays_in({"/subprocess.py"});
}

// The innermost that is not in an installed package or Python's own library, if there is one.
const Frame* users_frame(const SeenThread& thread) {
  static const RE2 installed(R"(-packages/|/lib(?:64)?/python\d|^<frozen )");
  if (thread.stacks.empty()) return nullptr;
  const auto own = std::ranges::find_if(*thread.stacks.back(), [](const Frame& each) {
    return each.python && !RE2::PartialMatch(each.file, installed);
  });
  return own != thread.stacks.back()->end() ? &*own : thread.innermost_python();
}

std::string name_of(const SeenProcess& process, const SeenThread& thread) {
  const std::string whole = fmt::format("process {}", process.habits->main.inner_tid);
  const bool is_main = &thread == &process.main;
  const Frame* frame = is_main ? users_frame(thread) : target_of(thread);
  std::string who = is_main ? whole : "a thread of " + whole;
  if (frame == nullptr) return who;
  return fmt::format("{}, in {} ({}:{}),", who, frame->function, base_name(frame->file),
                     frame->line);
}

SeenProcess seen_process(pid_t pid, const ProcessHabits& habits, const recording::LiveProcess* live,
                         const recording::JobSnapshots& snapshots) {
  SeenProcess process{.pid = pid, .habits = &habits};
  std::map<pid_t, decltype(SeenThread::stacks)> stacks;
  if (live != nullptr) {
    process.resident = live->resident;
    for (const recording::LiveThread& thread : live->threads) {
      for (const std::size_t stack : thread.stacks)
        stacks[thread.tid].push_back(&snapshots.stacks[stack]);
    }
  }
  process.main = {&habits.main, stacks[habits.main.inner_tid]};
  for (const auto& [tid, thread] : habits.others)
    process.others.push_back({&thread, stacks[thread.inner_tid]});
  process.wait = main_wait_of(process.main);
  return process;
}

class Judge {
 public:
  Judge(const QuietTime& quiet, const recording::JobSnapshots& snapshots,
        const UnseenThreads& unseen, const SourceReader& read_source)
      : quiet_(&quiet), unseen_(&unseen), read_source_(&read_source) {
    // In pid namespaces of their own, two processes may have one number.
    std::map<pid_t, const recording::LiveProcess*> live;
    for (const recording::LiveProcess& process : snapshots.processes) {
      if (!live.emplace(process.pid, &process).second) live[process.pid] = nullptr;
    }
    for (const auto& [pid, habits] : quiet.processes) {
      const SeenProcess& process = processes_[pid] =
          seen_process(pid, habits, live[habits.main.inner_tid], snapshots);
      if (process.wait <= MainWait::mutex || unseen.contains({pid, pid}))
        stuck_commands_.insert(habits.command);
      has_waiting_rank_ |= process.wait == MainWait::gpu_or_ranks;
    }
    for (const auto& [pid, habits] : quiet.processes) {
      const auto parent = processes_.find(habits.parent);
      if (parent == processes_.end()) continue;
      parent->second.has_children = true;
      parent->second.is_launcher |= parent->second.habits->command != habits.command;
    }
  }

  Judgement judge_all() {
    if (!unseen_->empty()) judge_unseen(unseen_->begin()->first);
    for (const auto& [pid, process] : processes_) {
      if (const SeenProcess* owner = stuck_owner_of(pid)) {
        judge_helper(process, *owner);
      } else {
        judge_main(process);
        for (const SeenThread& thread : process.others) judge_thread(process, thread);
      }
    }
    return result_;
  }

 private:
  void find(Judgement::Kind kind, const SeenProcess& process, const SeenThread& thread,
            std::string_view doing) {
    if (kind > result_.kind || result_.reason.empty())
      result_ = {kind, fmt::format("{} {}", name_of(process, thread), doing)};
  }

  void judge_unseen(std::pair<pid_t, pid_t> pid_and_tid) {
    const auto [pid, tid] = pid_and_tid;
    const SeenProcess& process = processes_.at(pid);
    const auto other = process.habits->others.find(tid);
    const SeenThread& thread =
        other == process.habits->others.end()
            ? process.main
            : *std::ranges::find(process.others, &other->second, &SeenThread::habits);
    find(Judgement::in_doubt, process, thread,
         "keeps using the CPU, and without samples of its native stack that may be work or a "
         "spinning wait");
  }

  // A forked process has its parent's frames too, outside those of multiprocessing.
  [[nodiscard]] bool has_end(const SeenProcess& process, const SeenThread& thread) const {
    const auto shows_end = [&](const std::vector<Frame>* stack) {
      for (const Frame& frame : *stack) {
        if (frame.file.ends_with("/multiprocessing/process.py")) break;
        if (!frame.python || frame.file.ends_with("/threading.py") ||
            frame.file.ends_with("/queue.py"))
          continue;
        if (const auto ends = loop_has_end((*read_source_)(process.pid, frame), frame.line))
          return *ends;
      }
      return false;
    };
    return !thread.stacks.empty() && std::ranges::all_of(thread.stacks, shows_end);
  }

  // A poller's or a server's main thread sleeps on purpose, but no rank then waits for it.
  [[nodiscard]] bool may_be_parked(const SeenProcess& process) const {
    return process.wait == MainWait::sleep && !has_waiting_rank_;
  }

  // An ancestor that is stuck on something other than this process. A tracker is not much larger
  // than its trainer, as a trainer is than its launcher.
  [[nodiscard]] const SeenProcess* stuck_owner_of(pid_t pid) const {
    for (const pid_t above : quiet_->ancestors_of(pid)) {
      const SeenProcess& owner = processes_.at(above);
      if (is_stuck(owner.wait) && std::ranges::none_of(owner.others, waits_for_child) &&
          processes_.at(pid).resident <= 2 * owner.resident)
        return &owner;
    }
    return nullptr;
  }

  // A parent may sleep to give a download its time.
  void judge_helper(const SeenProcess& process, const SeenProcess& owner) {
    const auto judge_one = [&](const SeenThread& thread) {
      if (!is_active(thread)) return;
      const bool may_matter = may_be_parked(owner) ||
                              (owner.wait == MainWait::sleep && !is_on_timer(thread)) ||
                              (owner.wait != MainWait::gpu_or_ranks && has_end(process, thread));
      find(may_matter ? Judgement::in_doubt : Judgement::hung, process, thread, little);
    };
    judge_one(process.main);
    std::ranges::for_each(process.others, judge_one);
  }

  [[nodiscard]] bool may_be_tracker(pid_t pid) const {
    const std::size_t command = processes_.at(pid).habits->command;
    return (!stuck_commands_.empty() && !stuck_commands_.contains(command)) ||
           std::ranges::any_of(quiet_->ancestors_of(pid), [&](pid_t above) {
             const SeenProcess& parent = processes_.at(above);
             // A loader's workers are forks.
             if (parent.wait == MainWait::loader) return parent.habits->command != command;
             return parent.wait != MainWait::pool && parent.wait != MainWait::other;
           });
  }

  void judge_main(const SeenProcess& process) {
    const SeenThread& main = process.main;
    const ThreadHabits& habits = *main.habits;
    if (habits.chores != 0 || is_transferring(main))
      find(may_be_tracker(process.pid) ? Judgement::in_doubt : Judgement::working, process, main,
           little);
    if (habits.redraws != 0) find(Judgement::in_doubt, process, main, "keeps redrawing one step");
    if (habits.runs == 0 || is_stuck(process.wait)) return;
    if (!process.is_launcher && habits.is_mostly_in({Wait::sleep}) && has_end(process, main))
      find(Judgement::in_doubt, process, main, "keeps waking in a loop that can end by itself");
    // A launcher does these all the time.
    if (process.has_children || habits.spins()) return;
    if (habits.thoughts >= habitual)
      find(Judgement::in_doubt, process, main, "keeps waking to compute a little");
    if (habits.runs >= habitual && habits.is_mostly_in({Wait::event_loop}))
      find(Judgement::in_doubt, process, main, "runs an event loop that keeps waking");
  }

  void judge_thread(const SeenProcess& process, const SeenThread& thread) {
    if (!is_active(thread)) return;
    // The driver's and NCCL's threads poll.
    const bool serves_gpu = process.wait == MainWait::gpu_or_ranks &&
                            thread.innermost_python() == nullptr &&
                            thread.habits->is_mostly_in({Wait::poll});
    const bool is_needless =
        process.wait == MainWait::gpu_or_ranks ||
        (is_stuck(process.wait) && !may_be_parked(process) && !has_end(process, thread));
    const bool is_aside = is_known_monitor(thread, process.main) || serves_gpu ||
                          (is_needless && is_on_timer(thread));
    // With no thread stuck, the main thread can only be waiting for one that does something.
    const bool is_joined = (process.wait == MainWait::join || process.wait == MainWait::pool) &&
                           std::ranges::all_of(process.others, [&](const SeenThread& each) {
                             return each.innermost_python() == nullptr || is_active(each) ||
                                    each.waits_in({"/concurrent/futures/thread.py"}) ||
                                    is_known_monitor(each, process.main);
                           });
    const Judgement::Kind otherwise = is_joined ? Judgement::working : Judgement::in_doubt;
    find(is_aside ? Judgement::hung : otherwise, process, thread, little);
  }

  static constexpr std::string_view little = "keeps doing something small";

  const QuietTime* quiet_;
  const UnseenThreads* unseen_;
  const SourceReader* read_source_;
  std::map<pid_t, SeenProcess> processes_;
  std::set<std::size_t> stuck_commands_;
  bool has_waiting_rank_ = false;
  Judgement result_;
};

}  // namespace

Judgement judge(const QuietTime& quiet, const recording::JobSnapshots& snapshots,
                const UnseenThreads& unseen, bool sees_whole_job, const SourceReader& read_source) {
  Judgement judgement = Judge(quiet, snapshots, unseen, read_source).judge_all();
  if (judgement.kind != Judgement::hung) return judgement;
  if (quiet.has_counted) return {Judgement::in_doubt, "a number in the output keeps rising"};
  if (!sees_whole_job && !judgement.reason.empty()) {
    return {Judgement::in_doubt,
            judgement.reason + ", and nodes that do not share this run folder may be working"};
  }
  return judgement;
}

}  // namespace cutriage::supervisor::hang
