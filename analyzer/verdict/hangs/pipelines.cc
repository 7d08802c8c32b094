#include "analyzer/verdict/hangs/pipelines.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <ranges>
#include <set>
#include <span>
#include <utility>

namespace cutriage::analyzer {
namespace {

constexpr std::size_t most_mates = 8;  // from each of as many operations

std::string_view kind_of_group(const ProcessGroup& group) {
  return group.description.empty() ? group.name : group.description;
}

bool is_send_or_receive(const QueuedOperation& each) {
  return each.kind != QueuedOperation::collective;
}

bool are_level(const FlightRecord& one, const FlightRecord& other) {
  return !one.last_enqueued.empty() && one.last_enqueued == other.last_enqueued;
}

bool have_same_exchanges(const FlightRecord& one, const FlightRecord& other) {
  const auto exchanges = [](const FlightRecord& record) {
    return record.queue | std::views::filter(is_send_or_receive) |
           std::views::transform(&QueuedOperation::record);
  };
  return std::ranges::equal(exchanges(one), exchanges(other));
}

}  // namespace

Pipelines::Pipelines(const LiveStacks& live_stacks) : live_stacks_(&live_stacks) {
  // A dump of active entries does not show that a group has had sends.
  std::set<std::string_view> kinds;
  for (const ProcessGroup& group : live_stacks.groups) {
    if (group.has_exchanges) kinds.insert(kind_of_group(group));
  }
  for (const ProcessGroup& group : live_stacks.groups) {
    if (!kinds.contains(kind_of_group(group))) continue;
    for (std::size_t stage = 0; stage < group.members.size(); ++stage)
      seats_[group.members[stage]].try_emplace(kind_of_group(group), Seat{&group, stage});
  }
}

std::size_t Pipelines::stage_of(int rank) const {
  std::size_t hash = 0;
  if (const auto found = seats_.find(rank); found != seats_.end()) {
    for (const auto& [kind, seat] : found->second) boost::hash_combine(hash, seat.stage);
  }
  return hash;
}

// They may be one batch, which waits for each of its peers.
bool Pipelines::is_answered(int rank, const std::set<int>& stale) const {
  const std::vector<QueuedOperation>& queue = live_stacks_->dumps.at(rank).queue;
  const auto collective = std::ranges::find_if_not(queue, is_send_or_receive);
  if (collective == queue.begin() || collective == queue.end() || queue.front().was_overtaken)
    return false;
  std::set<int> mates;
  for (const QueuedOperation& each :
       std::span(collective, queue.end()) | std::views::take(most_mates)) {
    for (const int mate : live_stacks_->groups[each.group].members | std::views::take(most_mates))
      mates.insert(mate);
  }
  return std::all_of(queue.begin(), collective, [&](const QueuedOperation& each) {
    return std::ranges::any_of(mates,
                               [&](int mate) { return has_run_in(mate, rank, each, stale); });
  });
}

const Pipelines::Seat* Pipelines::seat_of(int rank, const ProcessGroup& kind) const {
  const auto seats = seats_.find(rank);
  if (seats == seats_.end() || !live_stacks_->dumps.contains(rank)) return nullptr;
  const auto seat = seats->second.find(kind_of_group(kind));
  return seat == seats->second.end() ? nullptr : &seat->second;
}

bool Pipelines::has_run_in(int mate, int rank, const QueuedOperation& own,
                           const std::set<int>& stale) const {
  const ProcessGroup& group = live_stacks_->groups[own.group];
  const Seat* ours = seat_of(rank, group);
  const Seat* peers = seat_of(own.peer, group);
  const Seat* mates = seat_of(mate, group);
  if (ours == nullptr || peers == nullptr || mates == nullptr || ours->group != &group ||
      peers->group != &group || mates->stage != ours->stage ||
      mates->group->members.size() != group.members.size())
    return false;
  const auto& dumps = live_stacks_->dumps;
  const auto mates_peer = dumps.find(mates->group->members[peers->stage]);
  return own.record >= 0 && are_level(dumps.at(mate), dumps.at(rank)) &&
         std::ranges::count(dumps.at(mate).queue, own.record, &QueuedOperation::record) == 0 &&
         mates_peer != dumps.end() && !stale.contains(mates_peer->first) &&
         are_level(mates_peer->second, dumps.at(own.peer)) &&
         have_same_exchanges(mates_peer->second, dumps.at(own.peer));
}

}  // namespace cutriage::analyzer
