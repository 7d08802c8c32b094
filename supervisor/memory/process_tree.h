// The processes of the job, and how much memory they hold together.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "lib/os/proc.h"
#include "supervisor/launch/job_processes.h"

namespace cutriage::supervisor::memory {

struct Member {
  pid_t pid = 0;
  pid_t own_pid = 0;  // as it sees itself, in a namespace of its own
  std::string program;
  std::uint64_t held = 0;      // anonymous and shared memory, resident or swapped
  std::uint64_t resident = 0;  // with the pages of files
  std::uint64_t address_space = 0;
  std::uint64_t data = 0;
  bool got_sigkill = false;  // known only if it was sampled while dying

  std::uint64_t held_at_census = 0;  // or when it was first seen
  std::uint64_t private_at_census = 0;
};

// What a member held when a walk of its pages found `resident` bytes, between `before` and `after`.
// What it gained after the walk is in none of the walk's shares.
std::uint64_t held_at_walk(std::uint64_t resident, const Member& before, const Member& after);

// False from the moment that the process gets SIGKILL.
bool is_living(pid_t pid);

std::uint64_t anonymous_on_machine();

// The machine before the job started.
struct MachineBefore {
  std::uint64_t anonymous = anonymous_on_machine();
  std::vector<os::NumberedEntry> processes = os::numbered_entries("/proc");
};

// How much time a look at the job's memory may take.
enum class Urgency : std::uint8_t {
  at_ease,  // the job would fit even if it shared nothing
  watchful,
  in_a_hurry,  // nothing is done that takes long
};

class ProcessTree {
 public:
  ProcessTree(pid_t job, const JobProcesses& processes, const MachineBefore& before);

  // Returns the members that have ended since the last call, as they were last seen, largest first.
  std::vector<Member> update(Urgency urgency);

  // Largest first.
  [[nodiscard]] const std::vector<Member>& members() const { return members_; }

  // Pages that several members share count once.
  [[nodiscard]] std::uint64_t total() const;

 private:
  bool find_newcomers();
  bool belongs(pid_t pid, std::map<pid_t, bool>& known, int depth) const;
  void take_census();

  struct Listed {
    std::uint64_t inode;  // of /proc/PID; a later process with the same pid has another
    bool belongs;
  };

  pid_t job_;
  const JobProcesses* processes_;
  std::uint64_t anonymous_before_;
  std::map<pid_t, Listed> listed_;
  std::vector<Member> members_;
  std::uint64_t shared_at_census_ = 0;
  std::uint64_t census_cost_ = 0;
  std::uint64_t next_census_ = 0;
  std::uint64_t next_census_at_ease_ = 0;
  std::uint64_t started_;
  int discarded_ = 0;         // censuses in a row
  bool has_changed_ = false;  // since the census
};

}  // namespace cutriage::supervisor::memory
