#include "analyzer/verdict/hangs/fronts.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <ranges>

namespace cutriage::analyzer {
namespace {

constexpr std::size_t longest_front = 16;
constexpr std::ptrdiff_t longest_batch = 8;
constexpr std::size_t most_witnesses = 16;  // of one place

bool has_finished(QueueSpan front, std::int64_t record) {
  return record < front.back().record &&
         !std::ranges::binary_search(front, record, {}, &QueuedOperation::record);
}

}  // namespace

std::size_t end_of_batch(QueueSpan queue, std::size_t start) {
  std::size_t end = std::min(start + 1, queue.size());
  while (end < queue.size() && queue[end].joins_previous) ++end;
  return end;
}

QueueSpan front_of(QueueSpan queue) {
  const auto head = std::ranges::find(queue, false, &QueuedOperation::was_overtaken);
  const QueueSpan front = queue.first(end_of_batch(queue, head - queue.begin()));
  return front.last(std::min(front.size(), longest_front));
}

QueueSpan large_batch_of(QueueSpan queue) {
  if (queue.empty()) return {};
  const auto end = std::ranges::find_if_not(queue.subspan(1), &QueuedOperation::may_continue_batch);
  return end - queue.begin() > longest_batch ? QueueSpan(queue.begin(), end) : QueueSpan();
}

Fronts::Fronts(const LiveStacks& live_stacks, const Pipelines& pipelines)
    : live_stacks_(&live_stacks), pipelines_(&pipelines) {
  for (const auto& [rank, record] : live_stacks.dumps) {
    if (!record.has_overrun) note_witness(rank, record.queue);
  }
  for (const auto& [rank, record] : live_stacks.dumps) {
    if (record.has_overrun) continue;
    for (const QueuedOperation& each : record.queue | std::views::take(longest_front)) {
      const auto is_overtaken = [&](const QueuedOperation& earlier) {
        return can_overtake(rank, earlier, each);
      };
      if (each.has_started || std::all_of(record.queue.data(), &each, is_overtaken))
        free_[rank].push_back(&each);
    }
  }
}

std::span<const QueuedOperation* const> Fronts::free_of(int rank) const {
  const auto found = free_.find(rank);
  if (found == free_.end()) return {};
  return found->second;
}

bool Fronts::is_free(int rank, const QueuedOperation& own) const {
  return std::ranges::count(free_of(rank), &own) != 0;
}

QueueSpan Fronts::batch_of(int rank, const QueuedOperation& own) const {
  const QueueSpan queue = live_stacks_->dumps.at(rank).queue;
  const auto continues = [&](const QueuedOperation& each) {
    return each.joins_previous ||
           (each.may_join_previous && !batch_starts_.contains(pipelines_->place_of(rank, each)) &&
            !can_overtake(rank, *std::prev(&each), each));
  };
  auto first = queue.begin() + (&own - queue.data());
  auto end = first + 1;
  while (end - first <= longest_batch && first != queue.begin() && continues(*first)) --first;
  while (end - first <= longest_batch && end != queue.end() && continues(*end)) ++end;
  return end - first <= longest_batch ? QueueSpan(first, end) : QueueSpan();
}

void Fronts::note_witness(int rank, QueueSpan queue) {
  const QueueSpan front = front_of(queue);
  std::size_t hash = 0;
  for (const QueuedOperation& each : front) boost::hash_combine(hash, each.record);
  for (const QueuedOperation& each : front) {
    if (each.record < 0) continue;
    if (each.kind != QueuedOperation::collective && !each.may_join_previous)
      batch_starts_.insert(pipelines_->place_of(rank, each));
    if (!each.was_overtaken) continue;
    std::map<std::size_t, QueueSpan>& known = witnesses_[pipelines_->place_of(rank, each)];
    if (known.size() < most_witnesses) known.try_emplace(hash, front);
  }
}

// The operations of one group may share a stream.
bool Fronts::can_overtake(int rank, const QueuedOperation& earlier,
                          const QueuedOperation& later) const {
  if (later.was_overtaken && later.group != earlier.group) return true;
  const auto found = witnesses_.find(pipelines_->place_of(rank, earlier));
  return found != witnesses_.end() &&
         std::ranges::any_of(found->second | std::views::values,
                             [&](QueueSpan front) { return has_finished(front, later.record); });
}

}  // namespace cutriage::analyzer
