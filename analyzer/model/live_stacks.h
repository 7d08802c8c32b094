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
  bool keeps_gil = false;   // at every snapshot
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
  std::uint64_t entered = 0;
  std::optional<std::uint64_t> completed;
  std::vector<Entry> latest;    // the last has the number `entered`
  bool last_used_peer = false;  // its process went on to send or receive, and may wait there
  std::uint64_t last_ns = 0;    // when the injector saw the last one, by its process's own clock
};

// An operation that a rank has queued, and that its dump does not show as finished.
struct QueuedOperation {
  enum Kind : std::uint8_t { collective, send, receive };

  std::uint32_t group = 0;  // an index into `groups`
  Kind kind = collective;
  bool has_started = false;    // PyTorch sees that only with TORCH_NCCL_ENABLE_TIMING
  bool was_overtaken = false;  // a later operation has finished, so this one did not block the rank
  bool joins_previous = false;     // they are of one batch_isend_irecv
  bool may_join_previous = false;  // from PyTorch 2.15, a dump does not mark batches
  int peer = -1;                   // a global rank, or -1 if it is not known
  std::uint64_t number = 0;        // collectives are counted apart from sends and receives
  std::int64_t record = -1;        // counts the rank's operations in all groups
  CollectiveLog::Entry entry;

  [[nodiscard]] bool may_continue_batch() const { return joins_previous || may_join_previous; }
};

// One of PyTorch's, as the Flight Recorder lists it.
struct ProcessGroup {
  std::string name;            // as in CollectiveLog::communicator
  std::string description;     // "TENSOR_MODEL_PARALLEL_GROUP"
  std::vector<int> members;    // by their rank in the group; empty if they are not known
  bool has_exchanges = false;  // sends or receives
  bool has_batches = false;    // of those, which its members may count differently
};

// One rank's Flight Recorder dump.
struct FlightRecord {
  std::string source;
  bool is_cut = false;                 // nothing else is then known
  bool has_lost_some = false;          // unfinished operations have been overwritten
  bool has_overrun = false;            // nothing has overtaken those, so they may block it
  std::int64_t newest_ns = 0;          // when its last operation was queued; 0 if it lists none
  std::int64_t deadline_ns = 0;        // when the operation that blocks it times out; likewise
  std::vector<QueuedOperation> queue;  // oldest first
  std::map<std::uint32_t, CollectiveLog> logs;  // by group
  // `pg_status` is keyed by ids that count the groups of one process, and so differ between ranks.
  std::map<std::int64_t, std::int64_t> last_enqueued;
  std::map<std::uint32_t, std::int64_t> local_ids;  // by group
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
  std::vector<CollectiveLog> logs;                    // but for those in `dumps`
  std::map<int, FlightRecord> dumps;                  // by rank
  std::vector<ProcessGroup> groups;

  // Index 0 of each list is an empty entry.
  std::vector<Stack> stacks{1};
  std::vector<CollectiveCall> calls{1};

  std::size_t add_stack(const std::vector<recording::Frame>& frames);
  std::uint32_t add_call(CollectiveCall call);

  std::unordered_map<std::string, std::size_t> stack_places{{"", 0}};
  std::map<CollectiveCall, std::uint32_t> call_places{{{}, 0}};
  std::unordered_map<std::string, std::uint32_t> group_places;
};

// Creates `evidence.live_stacks` if it is null.
LiveStacks& live_stacks_of(Evidence& evidence);

inline LiveStacks::ProcessKey key_of(const Origin& origin) {
  return {origin.host, origin.pid.value_or(0)};
}

// "all_reduce" for ncclAllReduce, nccl:all_reduce and ALLREDUCE.
std::string operation_named(std::string_view name);

// Whether no rank can finish such a collective before all have taken part. The root of a broadcast
// can, for example.
bool needs_all_ranks(std::string_view operation);

// The name of PyTorch's default group, which has every rank.
inline constexpr std::string_view default_group = "process group 0";

}  // namespace cutriage::analyzer
