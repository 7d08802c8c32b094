// What a job has done between two samples of its counters. Nothing here looks at a process or at a
// clock.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "supervisor/hang/counters.h"
#include "supervisor/hang/output_news.h"
#include "supervisor/hang/quiet_time.h"

namespace cutriage::supervisor::hang {

// Threads that used the CPU, by process. Only their stacks can tell work from a spinning wait.
using BusyThreads = std::map<pid_t, std::vector<pid_t>>;

struct Activity {
  bool has_progressed = false;
  BusyThreads busy;
  bool has_grown = false;  // a busy thread has touched much new memory, as a compiler does
  bool is_debugged = false;
};

struct NewOutput {
  News relayed = News::none;
  News in_files = News::none;  // which others may be writing to as well
};

class ActivityMeter {
 public:
  // The first sample counts as progress.
  Activity add(JobCounters job, NewOutput output, std::uint64_t elapsed_ns);

  [[nodiscard]] const JobCounters& counters() const { return job_; }
  [[nodiscard]] const QuietTime& quiet_time() const { return quiet_; }
  // After progress, the next sample may still show a thread on its way to where it will wait.
  void restart_quiet_time(bool after_progress);

 private:
  // What has been used of the allowance for chores. It drains with time.
  struct Load {
    std::uint64_t read = 0;
    std::uint64_t written = 0;
    std::uint64_t cpu_ns = 0;
    // Returns whether the allowance is exceeded.
    bool add(const Counters& used, std::uint64_t elapsed_ns);
  };
  struct ThreadHistory {
    Load load;
    int samples_as_event_loop = 0;  // counts down once the thread has left epoll
    bool waits_for_gpu = false;     // in the last sample
    std::uint64_t cpu_ns_since_poll = 0;
    // Sets waits_for_gpu.
    void follow_polls(const ThreadCounters& before, const ThreadCounters& now);
  };
  struct ProcessHistory {
    std::map<pid_t, ThreadHistory> threads;
    Load load;       // of its threads and children that have ended
    Counters ahead;  // what its threads have shown, and its own counters have not yet
    int samples = 0;
  };
  struct Interval {
    std::uint64_t elapsed_ns = 0;
    News news = News::none;  // of this sample and the last, since output may show a sample late
    std::set<pid_t> parents_of_brief_children;
    bool has_writer = false;
    Activity activity;
  };

  void compare_processes(const JobCounters& job, Interval& interval);
  void compare(pid_t pid, const ProcessCounters& before, const ProcessCounters& now,
               Interval& interval);
  // Returns whether the thread is busy.
  bool compare(const ThreadCounters& before, const ThreadCounters& now, ThreadHistory& history,
               ThreadHabits& habits, Interval& interval) const;

  JobCounters job_;
  std::map<pid_t, ProcessHistory> histories_;
  QuietTime quiet_;
  News last_news_ = News::none;
  bool had_writer_ = false;
  bool is_settling_ = true;
};

}  // namespace cutriage::supervisor::hang
