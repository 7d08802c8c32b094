#include "analyzer/verdict/hangs/short_queues.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <cstdint>
#include <map>
#include <numeric>
#include <ranges>
#include <set>
#include <string_view>
#include <tuple>
#include <utility>

namespace cutriage::analyzer {
namespace {

// Equal for ranks that are at one call of one program, also in different groups of one kind.
using ProgramPlace = std::tuple<std::int64_t, std::uint64_t, QueuedOperation::Kind,
                                std::string_view, std::string_view, std::size_t, std::size_t>;

// How far a rank has got, with its queue taken up to some operation.
struct QueueProgress {
  int lead = 1;
  std::uint64_t queued = 0;  // in all. A dump of active entries does not list what has finished.
  std::int64_t first = 0;    // the record of its oldest unfinished operation
  std::int64_t head = INT64_MAX;  // of the oldest that nothing has overtaken
  std::size_t hash = 0;           // of all the records

  void add(const QueuedOperation& each) {
    if (!each.was_overtaken) head = std::min(head, each.record);
    boost::hash_combine(hash, each.record);
  }

  // Whether this rank was held by all that holds the other, and yet queued more.
  [[nodiscard]] bool has_passed(const QueueProgress& other) const {
    return queued > other.queued &&
           (head == INT64_MAX ? hash == other.hash : first <= other.first && head <= other.head);
  }

  auto operator<=>(const QueueProgress&) const = default;
};

// The ranks whose queues end at one place, and all whose queues have that place.
struct QueueEnd {
  std::map<QueueProgress, std::vector<int>> ranks;
  std::map<QueueProgress, std::size_t> passers;
};

class QueueEnds {
 public:
  QueueEnds(const LiveStacks& live_stacks, const std::vector<Communicator>& communicators,
            const Pipelines& pipelines, const std::set<int>& stale)
      : live_stacks_(&live_stacks), pipelines_(&pipelines) {
    for (const Communicator& each : communicators) note_leader(each);
    for (const auto& [rank, record] : live_stacks.dumps) {
      if (record.queue.empty() || record.queue.back().record < 0) continue;
      QueueProgress progress = start_of(rank, record);
      for (const QueuedOperation& each : record.queue) progress.add(each);
      QueueEnd& end = ends_[place_of(record.queue.back(), pipelines.stage_of(rank))];
      end.ranks[progress].push_back(rank);
      end_of_[rank] = {&end, progress.queued};
    }
    for (const Communicator& each : communicators) note_typical(each);
    for (const auto& [rank, record] : live_stacks.dumps) {
      if (!record.queue.empty() && !stale.contains(rank)) note_passes(rank, record);
    }
  }

  [[nodiscard]] std::vector<ShortQueue> find_short() const {
    std::vector<ShortQueue> found;
    for (const auto& [place, end] : ends_) {
      for (const auto& [own, ranks] : end.ranks | std::views::take(most_kinds)) {
        const auto [all, equals] = count_passers(end, own);
        for (const int rank : ranks) {
          if (all != 0 && !typical_.contains(rank))
            found.push_back({rank, rank != last_rank_ && equals >= ranks.size()});
        }
      }
    }
    return found;
  }

 private:
  static constexpr int most_kinds = 256;  // of queues that end at one place

  [[nodiscard]] QueueProgress start_of(int rank, const FlightRecord& record) const {
    QueueProgress progress{.lead = lead_of(rank), .first = record.queue.front().record};
    if (record.last_enqueued.empty()) progress.queued = record.queue.back().record;
    for (const auto& [id, count] : record.last_enqueued) progress.queued += count + 1;
    return progress;
  }

  [[nodiscard]] ProgramPlace place_of(const QueuedOperation& each, std::size_t stage) const {
    const ProcessGroup& group = live_stacks_->groups[each.group];
    return {each.record,
            each.number,
            each.kind,
            live_stacks_->calls[each.entry.call].operation,
            group.description,
            group.members.size(),
            stage};
  }

  // How many ranks this one is the first of, in a group or on a node of 4 or 8 GPUs. Such a rank
  // often synchronizes more than the rest, to load data or to log. So does the last of the job.
  [[nodiscard]] int lead_of(int rank) const {
    const auto found = leads_.find(rank);
    const int on_node = rank % 4 == 0 ? std::gcd(rank, 8) : 1;
    return rank == 0 ? INT32_MAX : std::max(found == leads_.end() ? 1 : found->second, on_node);
  }

  void note_leader(const Communicator& communicator) {
    if (communicator.group == nullptr || communicator.group->members.empty()) return;
    const std::vector<int>& members = communicator.group->members;
    const int size = static_cast<int>(members.size());
    if (members.back() - members.front() + 1 == size)
      leads_[members.front()] = std::max(leads_[members.front()], size);
    if (communicator.name == default_group) last_rank_ = members.back();
  }

  // Where most of a group stop, the program synchronizes.
  void note_typical(const Communicator& communicator) {
    std::map<End, std::vector<int>> by_end;
    for (const CollectiveLog* log : communicator.logs) {
      if (const auto found = end_of_.find(rank_of(log)); found != end_of_.end())
        by_end[found->second].push_back(rank_of(log));
    }
    for (const auto& [end, ranks] : by_end) {
      if (ranks.size() > 1 && 2 * ranks.size() > communicator.logs.size())
        typical_.insert(ranks.begin(), ranks.end());
    }
  }

  void note_passes(int rank, const FlightRecord& record) {
    QueueProgress progress = start_of(rank, record);
    const std::size_t stage = pipelines_->stage_of(rank);
    for (const QueuedOperation& each : record.queue) {
      progress.add(each);
      if (const auto end = ends_.find(place_of(each, stage)); end != ends_.end())
        ++end->second.passers[progress];
    }
  }

  // All of them, and those with the same duties.
  static std::pair<std::size_t, std::size_t> count_passers(const QueueEnd& end,
                                                           const QueueProgress& own) {
    std::size_t all = 0;
    std::size_t equals = 0;
    for (const auto& [other, count] : end.passers) {
      if (!other.has_passed(own)) continue;
      all += count;
      if (own.lead == 1 ? other.lead == 1 : other.lead >= own.lead) equals += count;
    }
    return {all, equals};
  }

  using End = std::pair<const QueueEnd*, std::uint64_t>;

  const LiveStacks* live_stacks_;
  const Pipelines* pipelines_;
  std::map<ProgramPlace, QueueEnd> ends_;
  std::map<int, End> end_of_;  // by rank, like `leads_`
  std::map<int, int> leads_;
  std::set<int> typical_;
  int last_rank_ = -1;
};

}  // namespace

std::vector<ShortQueue> find_short_queues(const LiveStacks& live_stacks,
                                          const std::vector<Communicator>& communicators,
                                          const Pipelines& pipelines, const std::set<int>& stale) {
  return QueueEnds(live_stacks, communicators, pipelines, stale).find_short();
}

}  // namespace cutriage::analyzer
