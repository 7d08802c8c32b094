#include "analyzer/verdict/hangs/pipelines.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <ranges>
#include <set>
#include <utility>

namespace cutriage::analyzer {
namespace {

constexpr std::ptrdiff_t most_mates = 8;  // below a rank, and above
constexpr int hint = 1;
constexpr int proof = 2 * hint;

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

// Ranks at one stage number their sends and receives alike, and their groups too.
bool has_queued_as_many(const FlightRecord& mate, const FlightRecord& record, std::uint32_t group) {
  const auto id = record.local_ids.find(group);
  if (id == record.local_ids.end()) return are_level(mate, record);
  const auto ours = record.last_enqueued.find(id->second);
  const auto theirs = mate.last_enqueued.find(id->second);
  return ours != record.last_enqueued.end() && theirs != mate.last_enqueued.end() &&
         theirs->second >= ours->second;
}

bool has_open(const FlightRecord& record, std::uint32_t group, std::uint64_t number) {
  return record.has_overrun || std::ranges::any_of(record.queue, [&](const QueuedOperation& each) {
           return each.group == group && is_send_or_receive(each) && each.number == number;
         });
}

bool may_be_batched(const FlightRecord& record, const QueuedOperation& own) {
  const QueueSpan rest = QueueSpan(record.queue).subspan(&own - record.queue.data());
  return std::ranges::any_of(rest | std::views::take(2), &QueuedOperation::may_continue_batch);
}

}  // namespace

const QueuedOperation* find_answer(const FlightRecord& peer, std::uint32_t group, int rank,
                                   QueuedOperation::Kind kind) {
  const auto answer = std::ranges::find_if(peer.queue, [&](const QueuedOperation& each) {
    return each.group == group && each.peer == rank && each.kind != kind;
  });
  return answer == peer.queue.end() ? nullptr : &*answer;
}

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
  for (const auto& [rank, seats] : seats_) {
    for (const auto& [kind, seat] : seats) boost::hash_combine(stages_[rank], seat.stage);
    ranks_at_[stages_[rank]].push_back(rank);
  }
}

ProgramPlace Pipelines::place_of(int rank, const QueuedOperation& own) const {
  const ProcessGroup& group = live_stacks_->groups[own.group];
  const auto stage = stages_.find(rank);
  return {own.record,
          own.number,
          own.kind,
          live_stacks_->calls[own.entry.call].operation,
          group.description,
          group.members.size(),
          stage == stages_.end() ? 0 : stage->second};
}

bool Pipelines::is_answered(int rank, QueueSpan batch, const std::set<int>& stale) const {
  const auto stage = stages_.find(rank);
  if (stage == stages_.end() || batch.empty()) return false;
  const std::vector<int>& ranks = ranks_at_.at(stage->second);
  const auto own = std::ranges::lower_bound(ranks, rank);
  const std::span mates(own - std::min(most_mates, own - ranks.begin()),
                        own + std::min(most_mates + 1, ranks.end() - own));
  return std::ranges::all_of(batch, [&](const QueuedOperation& each) {
    int weight = 0;
    for (const int mate : mates) weight += weigh_mate(mate, rank, each, stale);
    return weight >= proof;
  });
}

const Pipelines::Seat* Pipelines::seat_of(int rank, const ProcessGroup& kind) const {
  const auto seats = seats_.find(rank);
  if (seats == seats_.end() || !live_stacks_->dumps.contains(rank)) return nullptr;
  const auto seat = seats->second.find(kind_of_group(kind));
  return seat == seats->second.end() ? nullptr : &seat->second;
}

int Pipelines::weigh_mate(int mate, int rank, const QueuedOperation& own,
                          const std::set<int>& stale) const {
  const ProcessGroup& group = live_stacks_->groups[own.group];
  const Seat* ours = seat_of(rank, group);
  const Seat* peers = seat_of(own.peer, group);
  const Seat* mates = seat_of(mate, group);
  if (ours == nullptr || peers == nullptr || mates == nullptr || ours->group != &group ||
      peers->group != &group || mates->stage != ours->stage ||
      mates->group->members.size() != group.members.size())
    return 0;
  const auto& dumps = live_stacks_->dumps;
  const auto mates_group = static_cast<std::uint32_t>(mates->group - live_stacks_->groups.data());
  const auto mates_peer = dumps.find(mates->group->members[peers->stage]);
  if (mates_peer == dumps.end() || stale.contains(mates_peer->first) ||
      !has_queued_as_many(dumps.at(mate), dumps.at(rank), own.group) ||
      has_open(dumps.at(mate), mates_group, own.number))
    return 0;
  const FlightRecord& peer = dumps.at(own.peer);
  const FlightRecord& other = mates_peer->second;
  if (are_level(dumps.at(mate), dumps.at(rank)) && are_level(other, peer) &&
      have_same_exchanges(other, peer))
    return proof;
  const QueuedOperation* open = find_answer(peer, own.group, rank, own.kind);
  if (open == nullptr)
    return !peer.has_overrun && has_queued_as_many(peer, other, mates_group) ? proof : 0;
  // What the mate's peer has open answers a later one, unless a batch keeps it open, or that peer
  // has stopped unnoticed.
  const QueuedOperation* later = find_answer(other, mates_group, mate, own.kind);
  if (later == nullptr) return 0;
  return open->number >= later->number + (may_be_batched(other, *later) ? 1 : 0) ? hint : 0;
}

}  // namespace cutriage::analyzer
