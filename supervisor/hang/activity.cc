// A job that is stuck is never quite still: timers fire, trackers log, and launchers exchange
// heartbeats. Whatever is large counts as progress here. What is small is a chore, and is only
// noted, since it takes stacks to tell whose chores are work.

#include "supervisor/hang/activity.h"

#include <algorithm>
#include <utility>

#include "lib/os/units.h"
#include "lib/recording/format/process_format.h"

namespace cutriage::supervisor::hang {
namespace {

// A thread works if it has this share of a CPU, or runs this long each time that it wakes.
constexpr std::uint64_t working_percent = 10;
constexpr std::uint64_t working_stretch = 5 * os::millisecond;
constexpr std::uint64_t thinking_stretch = os::millisecond;
// A process's CPU time is the sum of four numbers, each in ticks of 10 ms.
constexpr std::uint64_t cpu_rounding = 40 * os::millisecond;
// The most that chores take in a second, and how many seconds' worth may come at once. A tracker
// reads much of /proc for each line that it writes.
constexpr Counters chore_rates{
    .read = 64 * os::kib, .written = 8 * os::kib, .cpu_ns = 50 * os::millisecond};
constexpr std::uint64_t seconds_at_once = 2;
// Allowed for an event loop, since Linux counts bytes on sockets like bytes of files.
constexpr std::uint64_t heartbeat_bytes_a_second = 64 * os::kib;
constexpr std::uint64_t most_ahead = 64 * os::kib;
// In one sample. NUMA balancing makes even a spinning thread fault on the pages that it uses.
constexpr std::uint64_t faults_of_growth = 256;
constexpr int samples_of_event_loop = 3;
constexpr int samples_of_brief_child = 2;
// Polling dirties the pages of the recording again and again.
constexpr std::uint64_t recording_size = 2 * sizeof(recording::layout::ProcessFile);

Counters gain_of(const Counters& now, const Counters& before) {
  return {os::excess(now.read, before.read), os::excess(now.written, before.written),
          os::excess(now.from_disk, before.from_disk), os::excess(now.to_disk, before.to_disk),
          os::excess(now.cpu_ns, before.cpu_ns)};
}

bool is_timer(Wait wait) { return wait == Wait::sleep || wait == Wait::timed_lock; }

// On a crowded machine a thread may want the CPU for all that time, and get little of it.
bool never_slept(const ThreadCounters& before, const ThreadCounters& now) {
  return now.wait == Wait::none && before.wait == Wait::none && now.sleeps <= before.sleeps;
}

// Or may have, where Linux does not count its sleeps.
bool has_run(const ThreadCounters& before, const ThreadCounters& now) {
  return now.sleeps != before.sleeps || now.sleeps == 0 || now.wait == Wait::none;
}

}  // namespace

// A thread that was polling still is, if it has hardly had the CPU to poll again.
void ActivityMeter::ThreadHistory::follow_polls(const ThreadCounters& before,
                                                const ThreadCounters& now) {
  const std::uint64_t cpu = os::excess(now.counters.cpu_ns, before.counters.cpu_ns);
  const bool has_polled = (now.is_synchronizing && before.is_synchronizing) ||
                          os::excess(now.polls, before.polls) > cpu / os::millisecond;
  cpu_ns_since_poll = has_polled ? 0 : cpu_ns_since_poll + cpu;
  waits_for_gpu = has_polled || (waits_for_gpu && never_slept(before, now) &&
                                 cpu_ns_since_poll < working_stretch);
}

bool ActivityMeter::Load::add(const Counters& used, std::uint64_t elapsed_ns) {
  bool is_over = false;
  const auto pour = [&](std::uint64_t& level, std::uint64_t amount, std::uint64_t rate) {
    level = os::excess(level + amount, rate * (elapsed_ns / os::millisecond) / 1000);
    is_over |= level > rate * seconds_at_once;
    level = std::min(level, rate * seconds_at_once);
  };
  pour(read, used.read, chore_rates.read);
  pour(written, used.written, chore_rates.written);
  pour(cpu_ns, used.cpu_ns, chore_rates.cpu_ns);
  return is_over;
}

bool ActivityMeter::compare(const ThreadCounters& before, const ThreadCounters& now,
                            ThreadHistory& history, ThreadHabits& habits,
                            Interval& interval) const {
  Counters used = gain_of(now.counters, before.counters);
  const std::uint64_t cpu = used.cpu_ns;
  const std::uint64_t sleeps = os::excess(now.sleeps, before.sleeps);
  history.follow_polls(before, now);
  const bool waits_for_gpu = history.waits_for_gpu;
  const std::uint64_t working =
      std::min(interval.elapsed_ns / 100 * working_percent, (sleeps + 1) * working_stretch);
  const bool computes = !waits_for_gpu && (never_slept(before, now) || cpu >= working);
  const bool is_busy = computes && !is_timer(now.wait) && !is_timer(before.wait);
  interval.activity.has_grown |=
      is_busy && os::excess(now.page_faults, before.page_faults) >= faults_of_growth;
  used.cpu_ns = computes && !is_busy ? cpu + os::excess(now.queued_ns, before.queued_ns) : 0;

  history.samples_as_event_loop = now.wait == Wait::event_loop
                                      ? samples_of_event_loop
                                      : std::max(history.samples_as_event_loop - 1, 0);
  const bool may_be_heartbeats =
      history.samples_as_event_loop != 0 && used.to_disk == 0 &&
      used.read + used.written <=
          heartbeat_bytes_a_second * ((interval.elapsed_ns / os::second) + 1);
  const Counters load = may_be_heartbeats ? Counters{.cpu_ns = used.cpu_ns} : used;
  interval.activity.has_progressed |=
      history.load.add(load, interval.elapsed_ns) || now.wait == Wait::storage;
  if (interval.news == News::none) used = load;
  if (may_be_heartbeats && used.read + used.written != 0 && used.cpu_ns == 0) ++habits.chats;

  habits.inner_tid = now.inner_tid;
  ++habits.samples;
  ++habits.waits[now.wait];
  if (waits_for_gpu) ++habits.gpu_waits;
  if (is_busy) ++habits.busy;
  if (!waits_for_gpu && has_run(before, now) && !is_settling_) {
    ++habits.runs;
    if (cpu >= std::max<std::uint64_t>(sleeps, 1) * thinking_stretch) ++habits.thoughts;
  }
  if (used.read + used.written + used.cpu_ns != 0)
    ++(interval.news == News::redraw && used.read + used.cpu_ns == 0 ? habits.redraws
                                                                     : habits.chores);
  return is_busy;
}

void ActivityMeter::compare(pid_t pid, const ProcessCounters& before, const ProcessCounters& now,
                            Interval& interval) {
  ProcessHistory& history = histories_[pid];
  ++history.samples;
  std::erase_if(history.threads,
                [&](const auto& thread) { return !now.threads.contains(thread.first); });
  ProcessHabits& habits = quiet_.processes[pid];
  habits.parent = now.parent;
  habits.command = now.command;

  // A process's counters are read before its threads', so they may show a chore a sample late.
  Counters of_threads = history.ahead;
  std::vector<ThreadHabits*> have_run;
  for (const auto& [tid, thread] : now.threads) {
    const auto found = before.threads.find(tid);
    const ThreadCounters earlier = found != before.threads.end() ? found->second : ThreadCounters();
    ThreadHabits& own = tid == pid ? habits.main : habits.others[tid];
    ThreadHistory& past = history.threads[tid];
    if (compare(earlier, thread, past, own, interval)) interval.activity.busy[pid].push_back(tid);
    if (!past.waits_for_gpu && has_run(earlier, thread)) have_run.push_back(&own);
    const Counters used = gain_of(thread.counters, earlier.counters);
    of_threads.read += used.read;
    of_threads.written += used.written;
    of_threads.cpu_ns += used.cpu_ns;
  }
  const Counters gain = gain_of(now.counters, before.counters);
  const Counters ahead = gain_of(of_threads, gain);
  history.ahead = {std::min(ahead.read, most_ahead), std::min(ahead.written, most_ahead)};

  // Any thread that ran may have started the threads and children that have come and gone.
  const Counters of_ended = gain_of(gain, of_threads);
  const bool had_help =
      of_ended.read + of_ended.written != 0 || interval.parents_of_brief_children.contains(pid);
  for (ThreadHabits* thread : have_run) thread->chores += had_help ? 1 : 0;

  const bool is_large = history.load.add({of_ended.read, of_ended.written}, interval.elapsed_ns);
  interval.has_writer |= gain.written != 0;
  interval.activity.is_debugged |= now.is_debugged;
  interval.activity.has_progressed |=
      is_large || (had_help && have_run.empty()) || (now.hides_io && of_threads.cpu_ns != 0) ||
      now.cuda_calls != before.cuda_calls || gain.from_disk != 0 || gain.to_disk > recording_size ||
      of_ended.cpu_ns > (interval.elapsed_ns / 100 * working_percent) + cpu_rounding;
}

// A monitor may run nvidia-smi each time that it wakes. Other starts and ends are progress.
void ActivityMeter::compare_processes(const JobCounters& job, Interval& interval) {
  const auto note_child = [&](const ProcessCounters& child, bool may_be_brief) {
    interval.parents_of_brief_children.insert(child.parent);
    interval.activity.has_progressed |= !may_be_brief || !job.contains(child.parent);
  };
  for (const auto& [pid, process] : job_) {
    if (job.contains(pid)) continue;
    note_child(process, histories_[pid].samples <= samples_of_brief_child);
    histories_.erase(pid);
    quiet_.processes.erase(pid);
  }
  for (const auto& [pid, process] : job) {
    if (!job_.contains(pid)) note_child(process, true);
  }
  const ProcessCounters unborn;
  for (const auto& [pid, process] : job) {
    const auto before = job_.find(pid);
    compare(pid, before != job_.end() ? before->second : unborn, process, interval);
  }
}

Activity ActivityMeter::add(JobCounters job, NewOutput output, std::uint64_t elapsed_ns) {
  const News news = std::max(output.relayed, output.in_files);
  Interval interval{elapsed_ns, std::max(news, std::exchange(last_news_, news))};
  compare_processes(job, interval);
  job_ = std::move(job);
  is_settling_ = false;

  const bool has_writer = std::exchange(had_writer_, interval.has_writer) || interval.has_writer;
  // With no writer in sight, relayed output comes from a process that we cannot judge.
  const bool has_told = has_writer ? news == News::fresh : output.relayed != News::none;
  quiet_.has_counted |= has_writer && news == News::count;
  interval.activity.has_progressed |= has_told || quiet_.shows_work();
  return std::move(interval.activity);
}

void ActivityMeter::restart_quiet_time(bool after_progress) {
  quiet_ = {};
  is_settling_ = after_progress;
}

}  // namespace cutriage::supervisor::hang
