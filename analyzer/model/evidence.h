// What the readers found, in one form for recordings and logs. Nothing here is a judgement.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "analyzer/model/metadata.h"
#include "lib/recording/format/call.h"
#include "lib/recording/format/frame.h"
#include "lib/recording/format/tensor_terms.h"

namespace cutriage::analyzer {

using Value = std::variant<double, bool, std::string>;
using Fields = std::map<std::string, Value>;

struct Frame : recording::Frame {
  // Set when frames are classified: see `frames` in rules/.
  std::string kind;
  std::string tool;
  // For a frame that has only an address: frames with the same number probably share a module.
  int likely_module = 0;
  // The names in its line of source. Known only on the stack of a leak of tensors.
  std::string code;
};
using Stack = std::vector<Frame>;  // innermost first

struct Quote {
  std::string text;
  std::string source;
  std::uint64_t line = 0;  // from 1; 0 for what is not a line of text
  bool operator==(const Quote&) const = default;
};

struct Origin {
  std::optional<int> rank;
  std::optional<int> pid;
  std::string host;
  std::optional<int> local_rank;  // among the ranks of its host
};

// Where in a log an event is, counted in the lines of the process that printed it.
struct Span {
  std::size_t stream = 0;
  std::uint64_t first = 0;
  std::uint64_t last = 0;
};

// rules/ declares each kind of event and its fields. A field that is not known is left out.
struct Event {
  std::string kind;
  Fields fields;
  std::vector<Quote> quotes;
  Stack stack;
  Origin origin;
  Span span;
  bool recorded = false;  // by the injector or the supervisor, rather than read from text
  // Other ranks, with their hosts, that printed the same and whose own events were not kept.
  std::map<int, std::string> echoes;
  std::uint64_t count = 1;  // with the events like it that were not kept
};

// None if the event has no such number.
inline std::optional<double> number_of(const Event& event, const std::string& field) {
  const auto found = event.fields.find(field);
  const double* number =
      found == event.fields.end() ? nullptr : std::get_if<double>(&found->second);
  return number != nullptr ? std::optional(*number) : std::nullopt;
}

inline bool has_flag(const Event& event, const std::string& field) {
  const auto found = event.fields.find(field);
  return found != event.fields.end() && found->second == Value(true);
}

// The line that the event quotes first, or a blank quote.
inline const Quote& quote_of(const Event& event) {
  static const Quote none;
  return event.quotes.empty() ? none : event.quotes.front();
}

struct Thread {
  std::optional<int> tid;
  std::string name;
  bool crashed = false;
  Stack frames;
};

struct MemoryPoint {
  std::uint64_t time_ns = 0;  // since the Unix epoch
  std::uint64_t bytes = 0;
};

// Live memory that was allocated in one place.
struct MemorySite {
  std::uint64_t bytes = 0;
  std::uint64_t blocks = 0;
  Stack stack;
  std::uint64_t unmeasured = 0;  // of `bytes`, in host blocks that may never have been touched
  std::vector<MemoryPoint> timeline;
  std::string kind;  // of CUDA memory, or the class of tensors
};

struct HostAllocation {
  std::uint64_t time_ns = 0;
  std::string function;
  std::uint64_t bytes = 0;
  std::optional<std::uint64_t> touched;  // at the last sample
  bool is_live = false;
  Stack stack;
};

// Another process on a GPU. What is not known is empty.
struct DeviceSharer {
  int pid = 0;
  std::optional<std::uint64_t> bytes;
  std::string command;
  std::string owner;
  std::optional<double> age_seconds;
  bool in_job = false;
  bool same_user = false;
  bool was_there_first = false;  // before the job started
};

// Launches of one kernel that no clean synchronization has followed.
struct PendingKernel {
  std::string name;       // demangled; empty if it is not known
  std::string precision;  // "fp16", "bf16" or empty
  std::uint64_t launches = 0;
  std::uint64_t finished = 0;  // according to CUPTI
  bool in_graph = false;       // some of the launches were part of a CUDA graph
  // The higher, the likelier to fault: 2 from no vendor's library, 1 if it indexes memory, else 0.
  int suspicion = 0;
  Stack stack;                   // of its last launch
  bool has_other_lines = false;  // that launched it too
};

// An exception in a kernel, from a GPU core dump or a log. What is not known is empty or 0.
struct GpuFault {
  using Index = std::optional<std::array<std::uint32_t, 3>>;
  std::string exception;  // as cuda-gdb names it
  std::string kernel;
  std::string file;
  int line = 0;
  Index block;
  Index thread;
};

struct ProfilerCall {
  std::uint64_t time_ns = 0;
  std::string function;
  std::string action;
  int result = 0;
  Stack stack;
};

// The tensors in a framework's pool on one GPU, when it last ran out or else at the end.
struct Tensors {
  std::uint64_t allocated = 0;
  std::uint64_t reserved = 0;
  recording::BytesByClass bytes{};
  std::vector<MemorySite> sites;  // largest first; they add up to `allocated`
  std::uint64_t step = 0;
  recording::Phase phase = recording::Phase::unknown;  // known only where it ran out
  bool ran_out = false;
  std::uint64_t idle_in_graphs = 0;  // in CUDA graphs' private pools
  std::uint64_t peak = 0;
  recording::BytesByClass peak_bytes{};
  std::vector<MemorySite> peak_sites;
  std::vector<recording::BytesByClass> history;  // at the peak of each `steps_in_a_point` steps
  std::uint64_t steps_in_a_point = 1;
};

// One process's memory on one GPU.
struct DeviceMemory {
  int device = 0;  // as the process numbers them
  std::string uuid;
  std::uint64_t capacity = 0;  // 0 if it is not known
  std::uint64_t live = 0;      // when it last ran out, or else at the end
  std::uint64_t peak = 0;
  std::vector<MemorySite> sites;  // largest first
  std::vector<MemoryPoint> timeline;
  bool ran_out = false;
  std::optional<int> index;           // as nvidia-smi numbers them
  std::vector<DeviceSharer> sharers;  // largest first
  // The moment of `live`, and what was known of the whole GPU then.
  std::uint64_t time_ns = 0;
  std::optional<std::uint64_t> own;  // what NVML counts for the process, with its CUDA context
  std::optional<std::uint64_t> free;
  std::optional<Tensors> tensors;
};

// Whether the tensors say more about who holds the memory than the calls to CUDA do.
inline bool is_mostly_tensors(const DeviceMemory& device) {
  return device.tensors && 2 * device.tensors->reserved >= device.live;
}

// The host memory of the job's whole process tree.
struct HostMemory {
  std::uint64_t limit = 0;  // 0 if it is not known
  std::string limit_kind;
  std::vector<MemoryPoint> timeline;
  std::vector<MemoryPoint> shared_timeline;  // of /dev/shm
  std::vector<MemoryPoint> headroom_timeline;
  std::uint64_t peak = 0;
  bool has_ended = false;  // the supervisor saw the job end
};

struct Process {
  Origin origin;
  std::vector<std::string> command;
  std::vector<Thread> threads;
  std::vector<recording::Call> calls;
  std::vector<DeviceMemory> devices;
  std::vector<PendingKernel> pending_kernels;  // the last one launched first
  std::uint64_t launches = 0;                  // in all; a graph counts as one
  std::vector<ProfilerCall> profiler_calls;
  std::vector<std::string> driver_log;
  std::vector<MemorySite> host_sites;            // largest first
  std::vector<HostAllocation> host_allocations;  // the last large ones, oldest first
  bool is_cut_short = false;                     // killed, or still running
  bool ended_early = false;                      // well before the job did
  // Only for a process with a live snapshot:
  std::optional<std::uint64_t> resident;
  std::string doing;
  std::optional<GpuFault> gpu_fault;
};

// A test, as its runner reports it. What is not known is empty.
struct TestResult {
  // A remark is no test: see analyzer/logs/test_logs/remarks.h.
  enum class Outcome : std::uint8_t { passed, failed, unfinished, remark };
  enum class Runner : std::uint8_t { other, pytest, googletest, ctest };
  std::string name;
  Runner runner = Runner::other;
  Outcome outcome = Outcome::failed;
  Quote quote;                       // the line that names it
  std::string ending;                // CTest's word for it, such as "SEGFAULT" or "Timeout"
  std::vector<std::string> command;  // that CTest ran
  std::string worker;                // tests of one pytest process have the same
  std::vector<Event> events;         // from its own output
  std::vector<TestResult> parts;     // the failed tests of a runner that CTest ran
};

// The ranks and hosts of a job.
struct Roster {
  std::vector<Origin> present;  // one for each rank, in rank order
  std::vector<Origin> absent;   // with no output or recording; some have only a host
  // For a part of a large job: the ranks of other parts that were dropped because their evidence
  // was the same. Each list is in the order of `present`.
  std::vector<std::vector<Origin>> alike;
};

struct LiveStacks;

struct Evidence {
  std::vector<Event> events;  // in the order in which they happened, as far as that is known
  std::vector<Process> processes;
  HostMemory host_memory;
  // The tests that did not pass, and all of CTest's.
  std::vector<TestResult> tests;
  Metadata metadata;
  Fields facts;
  std::vector<std::string> command;                // that the supervisor ran
  std::map<std::string, std::string> environment;  // of the recorded processes
  std::optional<bool> failed;                      // known only where the job's end was recorded
  std::vector<std::string> notes;                  // what could not be read
  std::string folder;                              // of the recording, if there is one
  std::shared_ptr<LiveStacks> live_stacks;         // null if there is no snapshot or collective log
  Roster roster;
  // Where a job had several supervisors: the events and host memory of each, the first to stop
  // first. `events` above are then those of the whole job, and `processes` are those of all parts.
  std::vector<Evidence> parts;
  std::vector<Evidence>
      earlier_runs;  // restarts, appended runs or a sweep's children; oldest first
};

}  // namespace cutriage::analyzer
