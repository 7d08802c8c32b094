#include "analyzer/recordings/live/flight_recorder.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "analyzer/bytes/plain_data.h"
#include "analyzer/model/live_stacks.h"
#include "lib/os/units.h"
#include "lib/recording/reader/rank.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

using Id = PlainData::Id;

constexpr std::size_t largest_dump = 128 * os::mib;
// A pickle can name one large value many times, so whatever is walked has a limit.
constexpr std::size_t most_entries = 100'000;
constexpr std::size_t most_groups = 256;
constexpr std::size_t most_kept = 256;      // entries of one group
constexpr std::size_t smallest_entry = 32;  // in bytes of the dump
constexpr std::size_t most_stacks = 512;    // over all dumps, like most_calls
constexpr std::size_t most_calls = 8192;
constexpr std::size_t most_entry_frames = 48;
constexpr std::size_t most_extents = 32;

constexpr std::string_view pickle_start = "\x80";

std::span<const Id> at_most(std::span<const Id> items, std::size_t count) {
  return items.first(std::min(items.size(), count));
}

struct Group {
  std::map<std::uint64_t, Id> entries;  // by number; of a coalesced collective, its last
  std::optional<std::uint64_t> completed;
};

class DumpReader {
 public:
  DumpReader(const PlainData& data, LiveStacks& live_stacks)
      : data_(&data), live_stacks_(&live_stacks) {}

  void read(std::size_t size, CollectiveLog blank) {
    const std::span<const Id> entries = items(data_->root(), "entries");
    for (const Id entry :
         entries.last(std::min({entries.size(), most_entries, size / smallest_entry}))) {
      blank.last_used_peer = number(entry, "is_p2p").value_or(0) != 0;
      if (!blank.last_used_peer) add_entry(entry);
    }
    // Until the ring of entries has wrapped, a group with none has had no collective.
    const bool is_whole = !entries.empty() && number(entries.front(), "record_id") == 0;
    const std::span<const Id> config = at_most(items(data_->root(), "pg_config"), 2 * most_groups);
    for (std::size_t i = 0; is_whole && i < config.size(); i += 2) {
      if (const std::string name = data_->text_at(config[i]); !name.empty()) groups_[name];
    }
    if (entries.empty()) add_from_status();
    for (const auto& [name, group] : groups_)
      live_stacks_->logs.push_back(log_of(name, group, blank));
  }

 private:
  [[nodiscard]] std::span<const Id> items(Id record, std::string_view key) const {
    return data_->items_at(data_->find(record, key));
  }
  [[nodiscard]] std::string text(Id record, std::string_view key) const {
    return data_->text_at(data_->find(record, key));
  }
  // The JSON form has some of its numbers as text.
  [[nodiscard]] std::optional<std::int64_t> number(Id record, std::string_view key) const {
    std::int64_t written = 0;
    if (RE2::FullMatch(text(record, key), digits_, &written)) return written;
    return data_->number_at(data_->find(record, key));
  }

  void add_entry(Id entry) {
    const auto sequence = number(entry, "collective_seq_id");
    const std::int64_t place = sequence.value_or(number(entry, "seq_id").value_or(0));
    const std::span<const Id> names = items(entry, "process_group");
    const std::string name =
        names.empty() ? text(entry, "process_group") : data_->text_at(names[0]);
    if (place <= 0 || (groups_.size() >= most_groups && !groups_.contains(name))) return;
    Group& group = groups_[name];
    group.entries[place] = entry;
    if (group.entries.size() > most_kept) group.entries.erase(group.entries.begin());
    if (text(entry, "state") == "completed") {
      group.completed = std::max<std::uint64_t>(group.completed.value_or(0), place);
    }
  }

  // A rank that waits for nothing has no entries in a dump of only the active collectives.
  void add_from_status() {
    const Id status = data_->find(data_->find(data_->root(), "pg_status"), default_group);
    const auto enqueued = number(status, "last_enqueued_collective");
    if (!enqueued) return;
    Group& group = groups_[default_group];
    if (*enqueued > 0) group.entries[*enqueued] = 0;
    group.completed =
        std::max<std::int64_t>(number(status, "last_completed_collective").value_or(0), 0);
  }

  // Only some collectives need the same input in each rank.
  [[nodiscard]] CollectiveCall call_of(Id entry) const {
    CollectiveCall call{operation_named(text(entry, "profiling_name"))};
    const std::span<const Id> types = items(entry, "input_dtypes");
    const std::span<const Id> inputs = items(entry, "input_sizes");
    if ((call.operation != "all_reduce" && call.operation != "broadcast") || inputs.size() != 1) {
      return call;
    }
    std::uint64_t elements = 1;
    for (const Id extent : at_most(data_->items_at(inputs.front()), most_extents)) {
      elements *= data_->number_at(extent).value_or(0);
    }
    call.shape =
        fmt::format("{} {}", elements, types.empty() ? "elements" : data_->text_at(types[0]));
    return call;
  }

  std::uint32_t place_of(CollectiveCall call) {
    const bool has_room =
        live_stacks_->calls.size() < most_calls || live_stacks_->call_places.contains(call);
    return has_room ? live_stacks_->add_call(std::move(call)) : 0;
  }

  std::uint32_t stack_of(Id entry) {
    if (stack_count_++ >= most_stacks || live_stacks_->stacks.size() >= most_stacks) return 0;
    std::vector<recording::Frame> frames;
    for (const Id frame : at_most(items(entry, "frames"), most_entry_frames)) {
      const std::string file = text(frame, "filename");
      frames.push_back({.function = text(frame, "name"),
                        .file = file,
                        .line = static_cast<int>(number(frame, "line").value_or(0)),
                        .python = file.ends_with(".py") || file.starts_with('<')});
    }
    return static_cast<std::uint32_t>(live_stacks_->add_stack(frames));
  }

  CollectiveLog log_of(const std::string& name, const Group& group, CollectiveLog log) {
    log.communicator = "process group " + name;
    log.completed = group.completed;
    if (name == default_group) log.size = world_size();
    if (group.entries.empty()) return log;
    log.entered = group.entries.rbegin()->first;
    log.latest.resize(std::min<std::uint64_t>(log.entered, most_kept));
    for (auto entry = group.entries.rbegin(); entry != group.entries.rend(); ++entry) {
      const std::uint64_t back = log.entered - entry->first;
      if (back >= log.latest.size()) break;
      const bool may_matter = entry->first > group.completed.value_or(0);
      log.latest[log.latest.size() - 1 - back] = {place_of(call_of(entry->second)),
                                                  may_matter ? stack_of(entry->second) : 0};
    }
    return log;
  }

  // The default group's members are listed like "[0, 1, 2]".
  [[nodiscard]] int world_size() const {
    const Id group = data_->find(data_->find(data_->root(), "pg_config"), default_group);
    const std::string_view ranks = data_->whole_text_at(data_->find(group, "ranks"));
    const auto commas =
        std::min<std::ptrdiff_t>(std::ranges::count(ranks, ','), recording::most_ranks);
    return commas == 0 ? 0 : static_cast<int>(commas) + 1;
  }

  static constexpr const char* default_group = "0";

  const PlainData* data_;
  LiveStacks* live_stacks_;
  const RE2 digits_{R"((-?\d{1,18}))"};
  std::map<std::string, Group> groups_;
  std::size_t stack_count_ = 0;
};

std::string read_all(ByteStream& stream) {
  std::string bytes;
  for (std::string_view block = stream.next(); !block.empty(); block = stream.next()) {
    if (bytes.size() + block.size() > largest_dump) throw std::runtime_error("it is over 128 MiB");
    bytes += block;
  }
  return bytes;
}

}  // namespace

bool looks_like_flight_record(std::string_view start) {
  const auto has = [&](std::string_view word) { return contains(start.substr(0, 4096), word); };
  if (start.starts_with(pickle_start)) return has("pg_config") || has("profiling_name");
  static const RE2 first_key(
      R"re(\s*\{\s*"(?:comm_lib_version|nccl_version|entries|nccl_comm_state|pg_config|version)"\s*:)re");
  re2::StringPiece text = piece(start);
  return RE2::Consume(&text, first_key) && (has("\"pg_config\"") || has("\"collective_seq_id\""));
}

void read_flight_record(ByteStream& stream, const std::string& name, Evidence& evidence) {
  try {
    static const RE2 numbered(R"((\d{1,7})(?:\.[A-Za-z]\w*)*$)");
    int rank = 0;
    if (!RE2::PartialMatch(base_name(name), numbered, &rank) || rank >= recording::most_ranks) {
      throw std::runtime_error("its name must end with its rank, as in nccl_trace_rank_3");
    }
    const std::string bytes = read_all(stream);
    const PlainData data = bytes.starts_with(pickle_start) ? PlainData::from_pickle(bytes)
                                                           : PlainData::from_json(bytes);
    DumpReader(data, live_stacks_of(evidence))
        .read(bytes.size(), {.source = CollectiveLog::flight_recorder,
                             .origin = {.rank = rank},
                             .quote = {.source = name}});
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(
        fmt::format("cannot read the Flight Recorder dump {}: {}", name, error.what()));
  }
}

}  // namespace cutriage::analyzer
