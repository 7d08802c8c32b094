// The fields are those of PyTorch's FlightRecorderDetail.hpp. A dump lists either all entries of a
// ring, or with TORCH_INCLUDE_ONLY_ACTIVE only those that are not known to have completed.

#include "analyzer/recordings/live/flight_record.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <span>

#include "analyzer/recordings/live/flight_entries.h"
#include "lib/recording/reader/rank.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

using Id = PlainData::Id;

// A pickle can name one large value many times, so whatever is walked has a limit.
constexpr std::size_t most_entries = 100'000;
constexpr std::size_t most_groups = 256;
constexpr std::size_t most_queued = 256;
constexpr std::size_t most_finished = 4;    // of one group
constexpr std::size_t smallest_entry = 32;  // in bytes of the dump
constexpr std::size_t most_stacks = 512;    // over all dumps, like most_calls
constexpr std::size_t most_stacks_of_a_list = 4;
constexpr std::size_t most_calls = 8192;
constexpr std::size_t most_entry_frames = 48;
constexpr std::size_t most_extents = 32;

std::span<const Id> at_most(std::span<const Id> items, std::size_t count) {
  return items.first(std::min(items.size(), count));
}

class DumpReader {
 public:
  DumpReader(const PlainData& data, std::size_t size, int rank, LiveStacks& live_stacks)
      : data_(&data), live_stacks_(&live_stacks), size_(size), room_(4 * size), rank_(rank) {}

  FlightRecord read() {
    read_groups();
    read_status();
    const std::span<const Id> entries = items(data_->root(), "entries");
    for (const Id entry :
         entries.last(std::min({entries.size(), most_entries, size_ / smallest_entry})))
      read_entry(entry);
    match_status_to_groups();
    for (const auto& [group, places] : by_group_)
      settle_group(entries_, places, live_stacks_->groups[group], status_of(group));
    mark_overtaken(entries_);
    fill_queue();
    record_.has_lost_some = has_lost_some();
    record_.has_overrun = record_.has_lost_some && lists_all_ && !entries_.front().has_finished;
    for (const auto& [group, places] : by_group_) add_log(group, places);
    // Until the ring has wrapped, a group with no entry has had no collective.
    if (lists_all_ && !entries_.empty() && entries_.front().record == 0) {
      for (const auto& [name, group] : groups_) record_.logs.try_emplace(group, blank_log(group));
    }
    return std::move(record_);
  }

 private:
  [[nodiscard]] std::span<const Id> items(Id record, std::string_view key) const {
    return data_->items_at(data_->find(record, key));
  }
  [[nodiscard]] std::string_view text(Id record, std::string_view key) const {
    constexpr std::size_t longest = 512;
    return data_->whole_text_at(data_->find(record, key)).substr(0, longest);
  }
  // The JSON form has some of its numbers as text. Only -1 is ever negative.
  [[nodiscard]] std::int64_t number(Id record, std::string_view key) const {
    constexpr std::int64_t largest = std::int64_t{1} << 62U;
    const std::optional<std::int64_t> amount = data_->number_at(data_->find(record, key));
    return std::clamp<std::int64_t>(
        amount ? *amount : static_cast<std::int64_t>(whole_number(text(record, key)).value_or(-1)),
        -1, largest);
  }
  [[nodiscard]] std::uint64_t count(Id record, std::string_view key) const {
    return std::max<std::int64_t>(number(record, key), 0);
  }

  // Members are listed like "[0, 1, 2]". The groups that one split makes share a name.
  std::uint32_t add_group(const std::string& name, std::string_view description,
                          std::string_view ranks) {
    constexpr std::size_t telling = 64;
    const std::string label = "process group " + name;
    const std::string key =
        label == default_group
            ? label
            : fmt::format("{}{}:{}", label, ranks.substr(0, telling), ranks.size());
    const auto [place, is_new] =
        live_stacks_->group_places.try_emplace(key, live_stacks_->groups.size());
    if (is_new) {
      const bool is_named = !is_one_of(description, {"undefined", "default_pg"});
      live_stacks_->groups.push_back({label, std::string(is_named ? description : "")});
    }
    std::vector<int>& members = live_stacks_->groups[place->second].members;
    if (members.empty() && ranks.size() > 2 && ranks.size() <= 4 * room_) {
      room_ -= ranks.size() / 4;
      for (const std::string_view part : split(ranks.substr(1), ',')) {
        const std::uint64_t member = leading_number(part).value_or(recording::most_ranks);
        if (member < recording::most_ranks) members.push_back(static_cast<int>(member));
      }
    }
    return groups_[name] = place->second;
  }

  void read_groups() {
    const std::span<const Id> config = at_most(items(data_->root(), "pg_config"), 2 * most_groups);
    for (std::size_t i = 0; i + 1 < config.size(); i += 2) {
      const std::string name = data_->text_at(config[i]);
      if (name.empty()) continue;
      add_group(name, text(config[i + 1], "desc"),
                data_->whole_text_at(data_->find(config[i + 1], "ranks")));
    }
  }

  void read_status() {
    const std::span<const Id> all = at_most(items(data_->root(), "pg_status"), 2 * most_groups);
    for (std::size_t i = 0; i + 1 < all.size(); i += 2) {
      const auto id = static_cast<std::int64_t>(whole_number(data_->text_at(all[i])).value_or(-1));
      status_[id] = {number(all[i + 1], "last_enqueued_collective"),
                     number(all[i + 1], "last_completed_collective")};
      record_.last_enqueued[id] = status_[id].enqueued;
    }
  }

  void read_entry(Id id) {
    const std::span<const Id> names = items(id, "process_group");
    const std::string name(names.empty() ? text(id, "process_group") : data_->text_at(names[0]));
    const auto known = groups_.find(name);
    if (known == groups_.end() && groups_.size() >= most_groups) return;
    const std::string_view state = text(id, "state");
    DumpEntry entry{
        .id = id,
        .group = known != groups_.end()
                     ? known->second
                     : add_group(name, names.size() > 1 ? data_->text_at(names[1]) : "", ""),
        .name = text(id, "profiling_name"),
        .record = number(id, "record_id"),
        .collectives = std::max(count(id, "collective_seq_id"), count(id, "seq_id")),
        .exchanges = count(id, "p2p_seq_id"),
        .is_exchange = count(id, "is_p2p") != 0,
        .has_started = state == "started",
        .has_finished = state == "completed"};
    // Gloo retires an entry when its operation has ended in any way, and may never call it
    // completed.
    entry.is_doubtful = !entry.has_finished && count(id, "retired") != 0 && !entry.is_of_old_nccl();
    if (!entries_.empty()) {
      const DumpEntry& previous = entries_.back();
      entry.is_exchange |= entry.closes_batch() && previous.is_exchange;
      lists_all_ &= entry.record <= previous.record + 1;
    }
    ProcessGroup& group = live_stacks_->groups[entry.group];
    group.has_exchanges |= entry.is_exchange || entry.exchanges != 0;
    entry.shows_batches =
        entry.is_exchange && entry.is_of_old_nccl() &&
        (entry.closes_batch() || count(id, "op_id") > entry.collectives + entry.exchanges);
    group.has_batches |= entry.shows_batches;
    if (const std::int64_t local = number(id, "pg_id"); local >= 0)
      record_.local_ids[entry.group] = local;
    record_.newest_ns = std::max(record_.newest_ns, number(id, "time_created_ns"));
    by_group_[entry.group].push_back(entries_.size());
    entries_.push_back(entry);
  }

  // Ids and numbered names both follow the order in which groups were made. So if the status has
  // every group, and the entries do not contradict it, that order pairs them.
  void match_status_to_groups() {
    std::map<std::uint64_t, std::uint32_t> by_name;
    for (const auto& [name, group] : groups_) {
      if (const auto place = whole_number(name)) by_name[*place] = group;
    }
    if (by_name.contains(0)) record_.local_ids.try_emplace(by_name[0], 0);
    if (by_name.size() != groups_.size() || by_name.size() != status_.size()) return;
    std::map<std::uint32_t, std::int64_t> ids;
    auto status = status_.begin();
    for (const auto& [name, group] : by_name) ids[group] = status++->first;
    if (std::ranges::includes(ids, record_.local_ids)) record_.local_ids = std::move(ids);
  }

  [[nodiscard]] GroupStatus status_of(std::uint32_t group) const {
    const auto id = record_.local_ids.find(group);
    const auto found = id == record_.local_ids.end() ? status_.end() : status_.find(id->second);
    return found == status_.end() ? GroupStatus() : found->second;
  }

  // "nccl:send 0->1" and "nccl:recv 0<-1" have the ranks within the group.
  void set_peer(const DumpEntry& entry, QueuedOperation& operation) {
    const bool sends = contains(entry.name, ":send");
    operation.kind = sends ? QueuedOperation::send : QueuedOperation::receive;
    operation.entry.call = place_of({sends ? "send" : "recv"});
    const std::size_t arrow = entry.name.find(sends ? "->" : "<-");
    if (arrow == std::string_view::npos) return;
    const std::uint64_t peer =
        leading_number(entry.name.substr(arrow + 2)).value_or(recording::most_ranks);
    const ProcessGroup& group = live_stacks_->groups[entry.group];
    if (peer < group.members.size()) {
      operation.peer = group.members[peer];
    } else if (group.name == default_group && peer < recording::most_ranks) {
      operation.peer = static_cast<int>(peer);
    }
  }

  void enqueue(const DumpEntry& entry) {
    QueuedOperation operation{.group = entry.group,
                              .has_started = entry.has_started,
                              .was_overtaken = entry.was_overtaken,
                              .number = entry.is_exchange ? entry.exchanges : entry.collectives,
                              .record = entry.record};
    std::vector<QueuedOperation>& queue = record_.queue;
    const bool continues = !queue.empty() && queue.back().group == operation.group &&
                           queue.back().number == operation.number &&
                           (queue.back().kind != QueuedOperation::collective) == entry.is_exchange;
    if (entry.is_exchange) {
      if (entry.closes_batch()) return;
      set_peer(entry, operation);
      operation.joins_previous = continues;
      operation.may_join_previous = !entry.is_of_old_nccl() && !queue.empty() &&
                                    queue.back().kind != QueuedOperation::collective &&
                                    queue.back().group == operation.group &&
                                    queue.back().record + 1 == operation.record;
    } else {
      if (continues) queue.pop_back();  // of a coalesced collective, the last entry counts
      operation.entry.call = place_of(call_of(entry));
    }
    if (queue.size() < most_stacks_of_a_list) operation.entry.stack = stack_of(entry.id);
    const std::int64_t created = number(entry.id, "time_created_ns");
    const std::int64_t timeout = number(entry.id, "timeout_ms");
    if (record_.deadline_ns == 0 && !entry.was_overtaken && created > 0 && timeout > 0)
      record_.deadline_ns = created + (std::min<std::int64_t>(timeout, INT32_MAX) * 1'000'000);
    queue.push_back(operation);
  }

  void fill_queue() {
    for (const DumpEntry& entry : entries_) {
      if (!entry.has_finished && !entry.is_doubtful && record_.queue.size() < most_queued)
        enqueue(entry);
    }
  }

  // How many more unfinished operations the group's status has than the ring had room for. The old
  // back end's status may be that of a collective, or of a send or a receive.
  [[nodiscard]] std::uint64_t count_lost(std::uint32_t group, const EntryPlaces& places) const {
    if (live_stacks_->groups[group].has_exchanges && entries_[places.front()].is_of_old_nccl())
      return 0;
    const GroupStatus status = status_of(group);
    const std::int64_t unfinished = status.enqueued - std::max<std::int64_t>(status.completed, 0);
    return std::max<std::int64_t>(unfinished - std::ssize(places), 0);
  }

  [[nodiscard]] bool has_lost_some() const {
    if (record_.queue.empty()) return false;
    std::map<std::int64_t, GroupStatus> unlisted = status_;
    for (const auto& [group, places] : by_group_) {
      unlisted.erase(number(entries_[places.front()].id, "pg_id"));
      if (count_lost(group, places) != 0) return true;
    }
    return std::ranges::any_of(
        unlisted, [](const auto& each) { return each.second.enqueued != each.second.completed; });
  }

  // Only some collectives need the same input in each rank.
  [[nodiscard]] CollectiveCall call_of(const DumpEntry& entry) const {
    CollectiveCall call{operation_named(entry.name)};
    const std::span<const Id> types = items(entry.id, "input_dtypes");
    const std::span<const Id> inputs = items(entry.id, "input_sizes");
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
      const std::string file(text(frame, "filename"));
      frames.push_back({.function = std::string(text(frame, "name")),
                        .file = file,
                        .line = static_cast<int>(count(frame, "line")),
                        .python = file.ends_with(".py") || file.starts_with('<')});
    }
    return static_cast<std::uint32_t>(live_stacks_->add_stack(frames));
  }

  [[nodiscard]] CollectiveLog blank_log(std::uint32_t group) const {
    return {.source = CollectiveLog::flight_recorder,
            .communicator = live_stacks_->groups[group].name,
            .origin = {.rank = rank_},
            .completed = 0};
  }

  void add_log(std::uint32_t group, const EntryPlaces& places) {
    // After what is left of a finished batch, the group may have had collectives that are not
    // listed.
    const bool is_idle = std::ranges::all_of(
        places, [&](std::size_t place) { return entries_[place].has_finished; });
    if (is_idle && !lists_all_ && text(entries_[places.back()].id, "state") != "completed") return;
    CollectiveLog log = blank_log(group);
    std::uint64_t first_unfinished = UINT64_MAX;
    for (const std::size_t place : places) {
      const DumpEntry& entry = entries_[place];
      log.entered = std::max(log.entered, entry.collectives);
      if (!entry.is_exchange && !entry.has_finished)
        first_unfinished = std::min(first_unfinished, entry.collectives);
    }
    std::uint64_t completed = std::min(first_unfinished - 1, log.entered);
    if (!live_stacks_->groups[group].has_exchanges && !entries_[places.front()].has_finished)
      completed -= std::min(count_lost(group, places), completed);
    log.completed = record_.has_overrun ? std::nullopt : std::optional(completed);
    for (const std::size_t place : places | std::views::reverse) {
      const DumpEntry& entry = entries_[place];
      const std::uint64_t back = log.entered - entry.collectives;
      if (entry.collectives + most_finished <= completed || back >= most_queued) break;
      if (entry.is_exchange || entry.collectives == 0 || back < log.latest.size()) continue;
      log.latest.resize(back + 1);
      const bool is_next =
          !entry.has_finished && entry.collectives - completed <= most_stacks_of_a_list;
      log.latest.back() = {place_of(call_of(entry)), is_next ? stack_of(entry.id) : 0};
    }
    std::ranges::reverse(log.latest);
    record_.logs[group] = std::move(log);
  }

  const PlainData* data_;
  LiveStacks* live_stacks_;
  std::size_t size_;
  std::size_t room_;  // for the members of groups
  std::size_t stack_count_ = 0;
  int rank_;
  FlightRecord record_;
  std::map<std::string, std::uint32_t> groups_;  // by name
  std::map<std::int64_t, GroupStatus> status_;   // by local id
  std::vector<DumpEntry> entries_;
  std::map<std::uint32_t, EntryPlaces> by_group_;
  bool lists_all_ = true;  // the ids of the entries have no gap
};

}  // namespace

FlightRecord flight_record_of(const PlainData& data, std::size_t size, int rank,
                              LiveStacks& live_stacks) {
  return DumpReader(data, size, rank, live_stacks).read();
}

}  // namespace cutriage::analyzer
