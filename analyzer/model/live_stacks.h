// Where the processes of a job were while they lived, and how far each rank had got in its
// collectives. Thousands of ranks mostly have the same stacks and calls, so each is kept once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

struct LiveThread {
  int tid = 0;
  std::string name;
  char state = 0;           // as /proc has it
  std::string kernel_wait;  // the Linux function that it waits in, for state D
  std::size_t stack = 0;    // at the last snapshot; an index into `stacks`
  bool is_moving = false;   // the snapshots found it in different places
};

struct LiveProcess {
  Origin origin;
  int parent_pid = 0;
  std::vector<std::string> command;
  std::uint64_t resident = 0;
  std::vector<LiveThread> threads;
};

struct CollectiveCall {
  std::string operation;  // "all_reduce"; empty if it is not known
  std::string shape;      // what all ranks must agree on; empty if it is not known
  auto operator<=>(const CollectiveCall&) const = default;
};

// One rank's part in one communicator.
struct CollectiveLog {
  enum Source : std::uint8_t { recording, flight_recorder, watchdog };
  struct Entry {
    std::uint32_t call = 0;
    std::uint32_t stack = 0;
  };

  Source source = recording;
  std::string communicator;
  Origin origin;
  Quote quote;
  int size = 0;  // 0 unless its members are known to be the ranks 0 to size - 1
  std::uint64_t entered = 0;
  std::optional<std::uint64_t> completed;
  std::vector<Entry> latest;    // the last has the number `entered`
  bool last_used_peer = false;  // its process went on to send or receive, and may wait there
};

struct Hang {
  double seconds = 0;
  bool ended_job = false;
  bool went_on = false;
  std::string source;
};

struct LiveStacks {
  enum Occasion : std::uint8_t { none, dump, stop_signal, hang };
  using ProcessKey = std::pair<std::string, int>;  // host and pid

  Occasion occasion = none;
  std::optional<Hang> last_hang;  // by preference, a hang that the job did not recover from
  std::string source;
  int rank_count = 0;
  std::vector<LiveProcess> processes;
  std::map<ProcessKey, std::string> calls_in_flight;  // has each process that used CUDA
  std::vector<CollectiveLog> logs;

  // Index 0 of each list is an empty entry.
  std::vector<Stack> stacks{1};
  std::vector<CollectiveCall> calls{1};

  std::size_t add_stack(const std::vector<recording::Frame>& frames);
  std::uint32_t add_call(CollectiveCall call);

  std::unordered_map<std::string, std::size_t> stack_places{{"", 0}};
  std::map<CollectiveCall, std::uint32_t> call_places{{{}, 0}};
};

// Creates `evidence.live_stacks` if it is null.
LiveStacks& live_stacks_of(Evidence& evidence);

inline LiveStacks::ProcessKey key_of(const Origin& origin) {
  return {origin.host, origin.pid.value_or(0)};
}

// "all_reduce" for ncclAllReduce, nccl:all_reduce and ALLREDUCE.
std::string operation_named(std::string_view name);

}  // namespace cutriage::analyzer
