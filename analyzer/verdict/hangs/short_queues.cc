#include "analyzer/verdict/hangs/short_queues.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <cstdint>
#include <map>
#include <numeric>
#include <ranges>
#include <set>
#include <utility>

namespace cutriage::analyzer {
namespace {

constexpr int most_asynchronous = 2;  // collectives in a row

// How far a rank has got, with its queue taken up to some operation.
struct QueueProgress {
  int lead = 1;
  std::uint64_t queued = 0;  // in all. A dump of active entries does not list what has finished.
  std::int64_t first = 0;    // the record of its oldest unfinished operation
  std::int64_t head = INT64_MAX;  // of the oldest that nothing has overtaken
  std::int64_t last = 0;
  std::size_t hash = 0;  // of all the records
  int collectives = 0;   // from the head on

  void add(const QueuedOperation& each) {
    if (!each.was_overtaken) head = std::min(head, each.record);
    if (!each.was_overtaken && each.kind == QueuedOperation::collective) ++collectives;
    last = each.record;
    boost::hash_combine(hash, each.record);
  }

  // Whether this rank was held by all that holds the other, and yet queued more. The other may be
  // waiting for an older operation of its own, but a wait for the GPU would hold this rank too if
  // any collective of its own blocks. Of several that are open in a row, one probably does.
  [[nodiscard]] bool has_passed(const QueueProgress& other) const {
    if (queued <= other.queued) return false;
    if (head == INT64_MAX) return hash == other.hash;
    return head <= other.head && (first <= other.first || collectives > most_asynchronous);
  }

  // Or has gone on, where the other has only asynchronous work open, and may be waiting for that.
  [[nodiscard]] bool may_have_passed(const QueueProgress& other) const {
    return has_passed(other) || (queued > other.queued && head == INT64_MAX && other.head >= last);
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
      : pipelines_(&pipelines) {
    for (const Communicator& each : communicators) note_leader(each);
    for (const auto& [rank, record] : live_stacks.dumps) {
      if (record.queue.empty() || record.queue.back().record < 0) continue;
      QueueProgress progress = start_of(rank, record);
      for (const QueuedOperation& each : record.queue) progress.add(each);
      QueueEnd& end = ends_[pipelines.place_of(rank, record.queue.back())];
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

  // Where most of a group stop, the program synchronizes. Its leaders do so in more places, and so
  // are no measure of the rest.
  void note_typical(const Communicator& communicator) {
    std::map<End, std::vector<int>> by_end;
    std::size_t followers = 0;
    for (const CollectiveLog* log : communicator.logs) {
      followers += lead_of(rank_of(log)) == 1 ? 1 : 0;
      if (const auto found = end_of_.find(rank_of(log)); found != end_of_.end())
        by_end[found->second].push_back(rank_of(log));
    }
    const auto follows = [&](int rank) { return lead_of(rank) == 1; };
    for (const auto& [end, ranks] : by_end) {
      if (ranks.size() < 2 || 2 * ranks.size() <= communicator.logs.size()) continue;
      const bool have_most_followers =
          std::cmp_greater(2 * std::ranges::count_if(ranks, follows), followers);
      std::ranges::copy_if(ranks, std::inserter(typical_, typical_.end()),
                           [&](int rank) { return have_most_followers || !follows(rank); });
    }
  }

  void note_passes(int rank, const FlightRecord& record) {
    QueueProgress progress = start_of(rank, record);
    for (const QueuedOperation& each : record.queue) {
      progress.add(each);
      if (const auto end = ends_.find(pipelines_->place_of(rank, each)); end != ends_.end())
        ++end->second.passers[progress];
    }
  }

  // All of them, and those with the same duties.
  static std::pair<std::size_t, std::size_t> count_passers(const QueueEnd& end,
                                                           const QueueProgress& own) {
    std::size_t all = 0;
    std::size_t equals = 0;
    for (const auto& [other, count] : end.passers) {
      if (other.may_have_passed(own)) all += count;
      if (!other.has_passed(own)) continue;
      if (own.lead == 1 ? other.lead == 1 : other.lead >= own.lead) equals += count;
    }
    return {all, equals};
  }

  using End = std::pair<const QueueEnd*, std::uint64_t>;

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
