#include "analyzer/verdict/hangs/dumps.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <set>

namespace cutriage::analyzer {
namespace {

constexpr std::int64_t second_ns = 1'000'000'000;
// Dumps that are further apart than this are of different jobs.
constexpr std::int64_t longest_dumping_ns = 60 * second_ns;
constexpr std::int64_t longest_teardown_ns = 300 * second_ns;
// How far the root of broadcasts may be ahead of a rank that has entered none of them.
constexpr std::uint64_t longest_lead = 16;

struct Listed {
  FlightRecord* record;
  CollectiveLog* log;
};
using Listings = std::map<std::uint32_t, std::vector<Listed>>;  // by group

Listings listings_of(LiveStacks& live_stacks) {
  Listings listings;
  for (auto& [rank, record] : live_stacks.dumps) {
    for (auto& [group, log] : record.logs) listings[group].push_back({&record, &log});
  }
  return listings;
}

std::vector<int> late_ranks(const LiveStacks& live_stacks) {
  std::vector<std::int64_t> deadlines;
  for (const auto& [rank, record] : live_stacks.dumps) {
    if (record.deadline_ns != 0) deadlines.push_back(record.deadline_ns);
  }
  if (deadlines.empty()) return {};
  const auto middle = deadlines.begin() + ((std::ssize(deadlines) - 1) / 2);
  std::ranges::nth_element(deadlines, middle);
  std::vector<int> late;
  for (const auto& [rank, record] : live_stacks.dumps) {
    if (record.newest_ns >= *middle && record.newest_ns - *middle < longest_teardown_ns)
      late.push_back(rank);
  }
  if (late.size() > std::max<std::size_t>(live_stacks.dumps.size() / 3, 1)) late.clear();
  return late;
}

std::optional<std::int64_t> status_in(const FlightRecord& record, std::int64_t id) {
  const auto found = record.last_enqueued.find(id);
  return found == record.last_enqueued.end() ? std::nullopt : std::optional(found->second);
}

// Ranks that made their groups alike have the same ids.
std::optional<std::int64_t> id_in(const FlightRecord& record, std::uint32_t group,
                                  const FlightRecord& peer) {
  const bool is_alike = std::ranges::equal(record.last_enqueued | std::views::keys,
                                           peer.last_enqueued | std::views::keys);
  for (const FlightRecord* each : {&record, is_alike ? &peer : &record}) {
    if (const auto id = each->local_ids.find(group); id != each->local_ids.end()) return id->second;
  }
  return std::nullopt;
}

// The status counts from 1 up to PyTorch 2.14, and then from 0, so a peer's entries calibrate it.
// It mixes collectives with sends and receives.
std::optional<std::uint64_t> count_from_status(const FlightRecord& record, std::uint32_t group,
                                               const Listed& peer) {
  const auto status_of = [&](const FlightRecord& each) {
    const std::optional<std::int64_t> id = id_in(each, group, *peer.record);
    return id ? status_in(each, *id) : std::nullopt;
  };
  const std::optional<std::int64_t> own = status_of(record);
  const std::optional<std::int64_t> theirs = status_of(*peer.record);
  if (!own) return std::nullopt;
  const std::int64_t offset = theirs ? static_cast<std::int64_t>(peer.log->entered) - *theirs : 0;
  if (offset != 0 && offset != 1) return std::nullopt;
  return std::max<std::int64_t>(*own + offset, 0);
}

std::uint64_t most_completed(const std::vector<Listed>& listed) {
  std::uint64_t most = 0;
  for (const Listed& each : listed) most = std::max(most, each.log->completed.value_or(0));
  return most;
}

// A rank that lists nothing of a group has nothing unfinished there. If its status does not say how
// far it got, then `may_guess` takes it to be level with the furthest of the others.
void add_unlisted(LiveStacks& live_stacks, bool may_guess) {
  for (const auto& [index, listed] : listings_of(live_stacks)) {
    const ProcessGroup& group = live_stacks.groups[index];
    const Listed& peer =
        *std::ranges::max_element(listed, {}, [](const Listed& each) { return each.log->entered; });
    const std::uint64_t level = most_completed(listed);
    for (const int rank : group.members) {
      const auto found = live_stacks.dumps.find(rank);
      if (found == live_stacks.dumps.end() || found->second.logs.contains(index)) continue;
      FlightRecord& record = found->second;
      const auto count =
          group.has_exchanges ? std::nullopt : count_from_status(record, index, peer);
      if (!count && (!may_guess || record.has_overrun)) continue;
      CollectiveLog& log = record.logs[index] = {.source = CollectiveLog::flight_recorder,
                                                 .communicator = group.name,
                                                 .origin = {.rank = rank},
                                                 .entered = count.value_or(level)};
      if (!record.has_overrun) log.completed = log.entered;
      if (!count)
        log.quote.text =
            fmt::format("rank {} has no unfinished collective in {}", rank, group.name);
    }
  }
}

// The last collective that every member must have entered, since one of them has finished it.
std::uint64_t entered_by_all(const std::vector<Listed>& listed, const LiveStacks& live_stacks) {
  const std::uint64_t completed = most_completed(listed);
  std::uint64_t proven = completed - std::min(completed, longest_lead);
  for (const Listed& each : listed) {
    std::uint64_t number = each.log->entered - each.log->latest.size();
    for (const CollectiveLog::Entry& entry : each.log->latest) {
      if (++number <= completed && needs_all_ranks(live_stacks.calls[entry.call].operation))
        proven = std::max(proven, number);
    }
  }
  return proven;
}

std::int64_t newest_of(const std::vector<Listed>& listed, const auto& counts) {
  std::int64_t newest = 0;
  for (const Listed& each : listed) {
    if (counts(each)) newest = std::max(newest, each.record->newest_ns);
  }
  return newest;
}

// Where the dumps of a group contradict each other, the older side is at fault.
void find_outdated(LiveStacks& live_stacks, DumpReview& review) {
  std::set<int> outdated;
  for (const auto& [index, listed] : listings_of(live_stacks)) {
    if (live_stacks.groups[index].has_exchanges) continue;
    const std::uint64_t proven = entered_by_all(listed, live_stacks);
    const auto lags = [&](const Listed& each) { return each.log->entered < proven; };
    if (std::ranges::none_of(listed, lags)) continue;
    const std::uint64_t most = most_completed(listed);
    const auto leads = [&](const Listed& each) { return each.log->completed == most; };
    const std::int64_t lagging_ns = newest_of(listed, lags);
    const std::int64_t leading_ns = newest_of(listed, leads);
    const bool have_times = lagging_ns != 0 && leading_ns != 0;
    const bool are_apart = have_times && std::abs(lagging_ns - leading_ns) > longest_dumping_ns;
    review.job_moved |= have_times && !are_apart;
    for (const Listed& each : listed) {
      if (are_apart && lagging_ns > leading_ns ? leads(each) : lags(each))
        outdated.insert(each.log->origin.rank.value_or(0));
    }
  }
  review.job_moved |= 2 * outdated.size() >= live_stacks.dumps.size() && !outdated.empty();
  review.outdated.assign(outdated.begin(), outdated.end());
}

// Some releases list no members for the default group, and none for any before its first use.
void add_members(LiveStacks& live_stacks) {
  for (const auto& [index, listed] : listings_of(live_stacks)) {
    ProcessGroup& group = live_stacks.groups[index];
    if (!group.members.empty()) continue;
    if (group.name == default_group) {
      for (int rank = 0; rank <= live_stacks.dumps.rbegin()->first; ++rank)
        group.members.push_back(rank);
    } else {
      for (const Listed& each : listed) group.members.push_back(each.log->origin.rank.value_or(0));
    }
  }
}

}  // namespace

DumpReview review_dumps(LiveStacks& live_stacks) {
  DumpReview review;
  const auto set_aside = [&](const std::vector<int>& ranks) {
    for (const int rank : ranks) live_stacks.dumps.erase(rank);
  };
  add_members(live_stacks);
  for (const auto& [rank, record] : live_stacks.dumps) {
    if (record.is_cut) review.cut.push_back(rank);
  }
  set_aside(review.cut);
  review.late = late_ranks(live_stacks);
  set_aside(review.late);
  add_unlisted(live_stacks, false);
  find_outdated(live_stacks, review);
  set_aside(review.outdated);
  add_unlisted(live_stacks, true);
  review.whole = live_stacks.dumps.size();
  return review;
}

bool are_queues_whole(const LiveStacks& live_stacks) {
  return std::ranges::none_of(live_stacks.dumps | std::views::values, &FlightRecord::has_overrun);
}

CollectiveLog::Entry entry_of(const CollectiveLog& log, std::uint64_t number) {
  if (number > log.entered || log.entered - number >= log.latest.size()) return {};
  return log.latest[log.latest.size() - 1 - (log.entered - number)];
}

}  // namespace cutriage::analyzer
