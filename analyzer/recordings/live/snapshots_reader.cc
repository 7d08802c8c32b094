#include "analyzer/recordings/live/snapshots_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>

#include "analyzer/recordings/cuda/call_events.h"
#include "lib/os/files.h"
#include "lib/os/units.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/reader/rank.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t largest_file = 64 * os::mib;
constexpr std::size_t most_problems = 3;

// Both are indexed by ncclDataType_t.
constexpr std::array datatypes{"int8",    "uint8",    "int32",       "uint32",
                               "int64",   "uint64",   "float16",     "float32",
                               "float64", "bfloat16", "float8_e4m3", "float8_e5m2"};
constexpr std::array<int, datatypes.size()> datatype_sizes{1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1};

// A collective that only moves data may have a different type in each rank, so its bytes are
// compared.
CollectiveCall call_of(const recording::Collective& stored) {
  CollectiveCall call{operation_named(stored.function)};
  if (static_cast<std::size_t>(stored.datatype) >= datatypes.size()) return call;
  call.shape = contains(call.operation, "reduce")
                   ? fmt::format("{} {}", stored.elements, datatypes.at(stored.datatype))
                   : fmt::format("{} bytes", stored.elements * datatype_sizes.at(stored.datatype));
  if (stored.root != 0) call.shape += fmt::format(", root {}", stored.root);
  return call;
}

std::vector<CollectiveLog::Entry> entries_of(const recording::Communicator& communicator,
                                             LiveStacks& live_stacks) {
  std::vector<CollectiveLog::Entry> entries;
  const recording::Collective* previous = nullptr;
  for (const recording::Collective& each : communicator.latest) {
    const bool is_repeat = previous != nullptr && each.function == previous->function &&
                           std::tie(each.elements, each.datatype, each.root) ==
                               std::tie(previous->elements, previous->datatype, previous->root);
    entries.push_back({is_repeat ? entries.back().call : live_stacks.add_call(call_of(each))});
    previous = &each;
  }
  return entries;
}

// A thread that spins is seldom at one instruction twice, so only its Python lines are compared,
// or else its outer functions.
bool is_same_place(const std::vector<recording::Frame>& a, const std::vector<recording::Frame>& b) {
  const auto place_of = [](const std::vector<recording::Frame>& frames) {
    std::vector<std::pair<std::string_view, int>> place;
    const bool has_python = std::ranges::any_of(frames, &recording::Frame::python);
    for (const recording::Frame& frame : frames) {
      if (has_python ? frame.python : frame.module == frames.back().module)
        place.emplace_back(frame.function, frame.line);
    }
    return place;
  };
  return place_of(a) == place_of(b);
}

// torchrun itself has the rank that srun gave it, but is not a rank of the job.
Origin origin_among(const recording::LiveProcess& process, bool has_torch_ranks,
                    const std::string& host, LiveStacks& live_stacks) {
  Origin origin{.pid = process.pid, .host = host};
  const auto rank = recording::rank_of(process.environment);
  if (!rank || (has_torch_ranks && !rank->launcher.starts_with("torch"))) return origin;
  origin.rank = rank->number;
  origin.local_rank = rank->local_number;
  live_stacks.rank_count = std::max(live_stacks.rank_count, rank->count);
  return origin;
}

// Lightning's first process is rank 0, and starts the others with a LOCAL_RANK but no RANK. Those
// are their ranks if all of the job is on this host. The result is by pid.
std::map<int, int> ranks_started_by_first(const recording::JobSnapshots& snapshots) {
  std::map<int, int> ranks;
  std::set<int> numbers;
  std::optional<int> count;
  for (const recording::LiveProcess& process : snapshots.processes) {
    const auto number_in = [&](const char* name) {
      return recording::parse_rank(recording::value_of(process.environment, name));
    };
    if (recording::rank_of(process.environment)) return {};
    if (const std::optional<int> number = number_in("LOCAL_RANK")) {
      numbers.insert(ranks[process.pid] = *number);
      count = number_in("WORLD_SIZE");
    }
  }
  std::set<int> starters;
  for (const recording::LiveProcess& process : snapshots.processes) {
    if (ranks.contains(process.pid) && !ranks.contains(process.parent_pid))
      starters.insert(process.parent_pid);
  }
  if (starters.size() != 1 || numbers.contains(0) || count != static_cast<int>(numbers.size()) + 1)
    return {};
  ranks[*starters.begin()] = 0;
  return ranks;
}

void add_notes(const recording::JobSnapshots& snapshots, std::vector<std::string>& notes) {
  std::ranges::copy(snapshots.notes, std::back_inserter(notes));
  std::size_t problems = 0;
  for (const recording::LiveProcess& process : snapshots.processes) {
    if (process.problem.empty() || ++problems > most_problems) continue;
    notes.push_back(
        fmt::format("Stacks of process {} are missing: {}.", process.pid, process.problem));
  }
}

recording::JobSnapshots read_file(const fs::path& file, const StackNamer& name_stacks) {
  recording::JobSnapshots snapshots =
      recording::parse_snapshots(os::read_file(file, largest_file), file.string());
  if (!name_stacks) return snapshots;
  for (const recording::UnnamedStacks& part : std::exchange(snapshots.unnamed, {}))
    recording::take_names(part, name_stacks(part.process), snapshots);
  return snapshots;
}

}  // namespace

void add_snapshots(const recording::JobSnapshots& snapshots, LiveStacks::Occasion occasion,
                   const std::string& source, Evidence& evidence) {
  LiveStacks& live_stacks = live_stacks_of(evidence);
  if (occasion > live_stacks.occasion) live_stacks.source = source;
  live_stacks.occasion = std::max(live_stacks.occasion, occasion);
  std::vector<std::size_t> places;
  places.reserve(snapshots.stacks.size());
  for (const auto& stack : snapshots.stacks) places.push_back(live_stacks.add_stack(stack));
  const bool has_torch_ranks = std::ranges::any_of(snapshots.processes, [](const auto& process) {
    return process.environment.contains("RANK");
  });
  const std::map<int, int> implied_ranks = ranks_started_by_first(snapshots);
  for (const recording::LiveProcess& stored : snapshots.processes) {
    LiveProcess process{origin_among(stored, has_torch_ranks, snapshots.host, live_stacks),
                        stored.parent_pid, stored.command, stored.resident};
    if (const auto implied = implied_ranks.find(stored.pid); implied != implied_ranks.end())
      process.origin.rank = process.origin.local_rank = implied->second;
    for (const recording::LiveThread& thread : stored.threads) {
      const auto has_moved = [&](std::size_t stack) {
        return stack != thread.stacks.back() &&
               !is_same_place(snapshots.stacks[stack], snapshots.stacks[thread.stacks.back()]);
      };
      process.threads.push_back({thread.tid, thread.name, thread.state[0], thread.kernel_wait,
                                 thread.stacks.empty() ? 0 : places[thread.stacks.back()],
                                 std::ranges::any_of(thread.stacks, has_moved), thread.keeps_gil});
    }
    live_stacks.processes.push_back(std::move(process));
  }
  add_notes(snapshots, evidence.notes);
}

void read_snapshots(const RecordedFolder& folder, Evidence& evidence) {
  if (const fs::path file = folder.path / recording::hang_file_name; fs::exists(file)) {
    const recording::JobSnapshots snapshots = read_file(file, folder.name_stacks);
    std::optional<Hang>& hang = live_stacks_of(evidence).last_hang;
    if (!hang || hang->went_on) {
      hang = {static_cast<double>(snapshots.quiet_ns) / 1e9, snapshots.ends_job, snapshots.went_on,
              file.string()};
    }
    if (!snapshots.went_on && !snapshots.doubt.empty()) {
      evidence.events.push_back({.kind = "hang_doubt",
                                 .fields = {{"reason", snapshots.doubt}},
                                 .origin = {.host = snapshots.host},
                                 .recorded = true});
    }
    if (!snapshots.went_on) return add_snapshots(snapshots, LiveStacks::hang, file, evidence);
  }
  if (const fs::path file = folder.path / recording::stop_file_name; fs::exists(file)) {
    add_snapshots(read_file(file, folder.name_stacks), LiveStacks::stop_signal, file, evidence);
  }
}

void add_live_stacks(const recording::Process& process, const std::string& source,
                     Evidence& evidence) {
  if (process.calls.empty()) return;
  LiveStacks& live_stacks = live_stacks_of(evidence);
  const Origin origin = origin_of(process);
  live_stacks.calls_in_flight[key_of(origin)] = call_in_flight(process, process.pid);

  // With this variable NCCL gives all communicators one id, so they cannot be matched among ranks.
  if (process.environment.contains("NCCL_COMM_ID") && process.communicators.size() > 1) return;
  std::uint64_t last_collective = 0;
  std::uint64_t last_exchange = 0;
  for (const recording::Communicator& each : process.communicators) {
    last_collective = std::max(last_collective, each.collective_ns);
    last_exchange = std::max(last_exchange, each.exchange_ns);
  }
  for (const recording::Communicator& each : process.communicators) {
    CollectiveLog log{.communicator = fmt::format("communicator {:08x}", each.id >> 32U),
                      .origin = origin,
                      .quote = {.source = source},
                      .entered = each.entered,
                      .latest = entries_of(each, live_stacks),
                      .last_used_peer = last_exchange > last_collective,
                      .last_ns = each.collective_ns};
    // With no launcher, the first communicator numbers the ranks. One process may have several.
    const recording::Communicator& first = process.communicators.front();
    const int rank = each.id == first.id ? each.rank : first.rank;
    if (!origin.rank && rank >= 0 && rank < recording::most_ranks) log.origin.rank = rank;
    live_stacks.logs.push_back(std::move(log));
  }
}

}  // namespace cutriage::analyzer
