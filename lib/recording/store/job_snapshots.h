// Where the live processes of a job were, with names and lines: at a hang, at a SIGTERM from
// outside, or for `dump`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "lib/recording/reader/process_reader.h"
#include "lib/recording/store/process_stacks.h"

namespace cutriage::recording {

struct LiveThread {
  int tid = 0;
  std::string name;
  std::string state;        // as /proc has it: R, S, D, T or t
  std::string kernel_wait;  // the Linux function that a thread in state D waits in
  // One for each snapshot of the thread, as an index into JobSnapshots::stacks.
  std::vector<std::size_t> stacks;
  bool keeps_gil = false;  // it held the GIL at each of several snapshots
};

struct LiveProcess {
  int pid = 0;
  int parent_pid = 0;
  std::vector<std::string> command;
  std::map<std::string, std::string> environment;
  std::uint64_t resident = 0;
  std::vector<LiveThread> threads;
  std::string problem;  // why stacks are missing, if any are
};

// What it takes to name some stacks later: the modules that several processes may share, and as
// `last_seen` one thread for each of the stacks from `first_stack` on.
struct UnnamedStacks {
  Process process;
  std::size_t first_stack = 0;
};

struct JobSnapshots {
  std::string host;
  std::uint64_t time_ns = 0;   // since the Unix epoch
  std::uint64_t quiet_ns = 0;  // at a hang: for how long nothing had made progress
  bool ends_job = false;       // the supervisor ended the job for it
  bool went_on = false;        // the job made progress again
  std::string doubt;           // why the job may be working, so that it was not ended
  std::vector<LiveProcess> processes;
  std::vector<std::vector<Frame>> stacks;  // innermost first; no frame has an address
  std::vector<std::string> notes;          // why names are missing
  std::vector<UnnamedStacks> unnamed;
};

// Puts the stacks that were named from `part` in the place of the unnamed ones.
void take_names(const UnnamedStacks& part, ProcessStacks named, JobSnapshots& snapshots);

// Equal for stacks with the same frames, in whichever process.
std::string stack_key(const std::vector<Frame>& frames);

std::string snapshots_text(const JobSnapshots& snapshots);

// Every index is checked. `name` is for the message.
JobSnapshots parse_snapshots(std::string_view text, const std::string& name);

}  // namespace cutriage::recording
