#include "analyzer/verdict/hangs/odd_collective.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace cutriage::analyzer {
namespace {

using Members = std::vector<const CollectiveLog*>;  // of one communicator, by rank

int rank_of(const CollectiveLog* log) { return log->origin.rank.value_or(0); }

std::vector<int> ranks_of(const Members& members) {
  std::vector<int> ranks(members.size());
  std::ranges::transform(members, ranks.begin(), rank_of);
  ranks.erase(std::ranges::unique(ranks).begin(), ranks.end());
  return ranks;
}

CollectiveLog::Entry entry_of(const CollectiveLog& log, std::uint64_t number) {
  if (number > log.entered || log.entered - number >= log.latest.size()) return {};
  return log.latest[log.latest.size() - 1 - (log.entered - number)];
}

// A log that still has the collective of that number, if any does.
const CollectiveLog* best_witness(const Members& members, std::uint64_t number) {
  const auto found = std::ranges::find_if(
      members, [&](const CollectiveLog* log) { return entry_of(*log, number).call != 0; });
  return found != members.end() ? *found : members.front();
}

OddCollective between(OddCollective::How how, std::uint64_t number, const Members& odd,
                      const Members& others) {
  const CollectiveLog* usual = best_witness(others, number);
  return {how,
          number,
          odd.front(),
          usual,
          ranks_of(odd),
          ranks_of(others),
          entry_of(*odd.front(), number),
          entry_of(*usual, number)};
}

// An earlier attempt's communicators are in the recording too.
std::vector<Members> communicators_of(const LiveStacks& live_stacks) {
  std::set<LiveStacks::ProcessKey> living;
  for (const LiveProcess& process : live_stacks.processes) living.insert(key_of(process.origin));
  std::map<std::pair<CollectiveLog::Source, std::string>, Members> by_name;
  for (const CollectiveLog& log : live_stacks.logs) {
    if (log.origin.rank) by_name[{log.source, log.communicator}].push_back(&log);
  }
  std::vector<Members> communicators;
  for (auto& [name, members] : by_name) {
    const auto lives = [&](const CollectiveLog* log) {
      return living.contains(key_of(log->origin));
    };
    if (name.first == CollectiveLog::recording && live_stacks.occasion == LiveStacks::hang &&
        std::ranges::none_of(members, lives)) {
      continue;
    }
    std::ranges::stable_sort(members, {}, rank_of);
    communicators.push_back(std::move(members));
  }
  return communicators;
}

bool disagree(const CollectiveCall& a, const CollectiveCall& b) {
  return !a.operation.empty() && !b.operation.empty() &&
         (a.operation != b.operation ||
          (!a.shape.empty() && !b.shape.empty() && a.shape != b.shape));
}

std::optional<std::uint64_t> first_disagreement(const Members& members,
                                                const LiveStacks& live_stacks) {
  std::map<std::uint64_t, std::uint32_t> first_calls;
  std::optional<std::uint64_t> first;
  for (const CollectiveLog* log : members) {
    std::uint64_t number = log->entered - log->latest.size();
    for (const CollectiveLog::Entry& entry : log->latest) {
      if (++number <= log->completed.value_or(0) || entry.call == 0) continue;
      const std::uint32_t other = first_calls.try_emplace(number, entry.call).first->second;
      if (other != entry.call &&
          disagree(live_stacks.calls[other], live_stacks.calls[entry.call])) {
        first = std::min(first.value_or(number), number);
      }
    }
  }
  return first;
}

// The usual call is the one that most ranks made. A tie goes to the call that is commoner in the
// logs.
std::optional<OddCollective> find_another(const Members& members, const LiveStacks& live_stacks) {
  const std::optional<std::uint64_t> number = first_disagreement(members, live_stacks);
  if (!number) return std::nullopt;
  std::map<std::uint32_t, std::pair<std::size_t, std::size_t>> counts;
  for (const CollectiveLog* log : members) {
    ++counts[entry_of(*log, *number).call].first;
    for (const CollectiveLog::Entry& entry : log->latest) ++counts[entry.call].second;
  }
  counts.erase(0);
  const CollectiveCall& usual =
      live_stacks.calls[std::ranges::max_element(counts, {}, [](const auto& each) {
                          return each.second;
                        })->first];
  Members odd;
  Members others;
  for (const CollectiveLog* log : members) {
    const std::uint32_t call = entry_of(*log, *number).call;
    const bool is_odd = disagree(live_stacks.calls[call], usual);
    if (is_odd && !odd.empty() && call != entry_of(*odd.front(), *number).call) continue;
    if (call != 0) (is_odd ? odd : others).push_back(log);
  }
  if (odd.empty() || others.empty()) return std::nullopt;
  return between(OddCollective::another, *number, odd, others);
}

struct Lag {
  std::uint64_t number;  // the first that some have not entered
  Members behind;
  Members ahead;
};

std::optional<Lag> lag_of(const Members& members) {
  if (members.front()->communicator.empty()) return std::nullopt;
  Lag lag{std::ranges::min(members, {}, &CollectiveLog::entered)->entered + 1};
  std::optional<std::uint64_t> completed;
  for (const CollectiveLog* log : members) {
    (log->entered < lag.number ? lag.behind : lag.ahead).push_back(log);
    completed = std::max(completed, log->completed);
  }
  // If all are held up in an earlier one, they differ only in how many they have queued behind it.
  const bool is_held_earlier = completed && *completed + 1 < lag.number;
  const auto waits = [&](const CollectiveLog* log) {
    return log->completed.value_or(0) < lag.number;
  };
  if (is_held_earlier || std::ranges::none_of(lag.ahead, waits)) return std::nullopt;
  return lag;
}

// A rank may be behind in one communicator because it waits in another.
class Lags {
 public:
  explicit Lags(const Positions& positions) : positions_(&positions) {}

  void add(Lag lag) {
    for (const CollectiveLog* log : lag.ahead) waiting_.try_emplace(rank_of(log), log, lag.number);
    lags_.push_back(std::move(lag));
  }

  [[nodiscard]] std::optional<OddCollective> find() const {
    std::optional<OddCollective> best;
    std::tuple<int, std::size_t, std::size_t, std::uint64_t> least_excused;
    for (const Lag& lag : lags_) {
      const int excuse = excuse_of(std::ranges::min(
          lag.behind, {}, [&](const CollectiveLog* log) { return excuse_of(log); }));
      Members odd = lag.behind;
      std::erase_if(odd, [&](const CollectiveLog* log) { return excuse_of(log) > excuse; });
      // The last two keys only keep the choice from depending on a communicator's random id.
      const auto order =
          std::tuple(excuse, odd.size(), lag.behind.size() + lag.ahead.size(), lag.number);
      if (best && order >= least_excused) continue;
      least_excused = order;
      best = describe(lag, odd, excuse);
    }
    return best;
  }

 private:
  enum Excuse : std::uint8_t {
    seen_elsewhere,
    not_known,
    waits_for_gpu,
    waits_for_peer,
    waits_in_another
  };

  [[nodiscard]] int excuse_of(const CollectiveLog* log) const {
    if (waiting_.contains(rank_of(log))) return waits_in_another;
    const Position* position = positions_->of_rank(rank_of(log));
    if (position != nullptr && !position->wait->may_be_for_ranks()) return seen_elsewhere;
    if (log->last_used_peer) return waits_for_peer;
    return position != nullptr ? waits_for_gpu : not_known;
  }

  [[nodiscard]] OddCollective describe(const Lag& lag, const Members& odd, int excuse) const {
    if (excuse == waits_in_another) {
      OddCollective result = between(OddCollective::order, lag.number, odd, lag.ahead);
      const auto& [log, number] = waiting_.at(rank_of(odd.front()));
      result.other_log = log;
      result.own = entry_of(*log, number);
      return result;
    }
    // A few that wait for many who have gone on, or have ended, are themselves the odd ones.
    if (excuse != seen_elsewhere && 2 * lag.ahead.size() <= odd.size()) {
      return between(OddCollective::extra, lag.number, lag.ahead, odd);
    }
    return between(OddCollective::behind, lag.number, odd, lag.ahead);
  }

  const Positions* positions_;
  std::vector<Lag> lags_;
  std::map<int, std::pair<const CollectiveLog*, std::uint64_t>> waiting_;
};

// Only for what may be the whole job's communicator, and only if few are missing: a launcher ends
// the rest as soon as one rank has given up.
std::optional<OddCollective> find_silent(const Members& members,
                                         const std::vector<int>& known_ranks,
                                         const std::set<int>& heard) {
  const CollectiveLog& first = *members.front();
  if (first.source == CollectiveLog::recording || !first.completed ||
      (!first.communicator.empty() && first.communicator != "process group 0")) {
    return std::nullopt;
  }
  const std::uint64_t number = *first.completed + 1;
  const auto waits_in_it = [&](const CollectiveLog* log) {
    return log->completed == first.completed && log->entered >= number;
  };
  if (!std::ranges::all_of(members, waits_in_it)) return std::nullopt;
  const int size = std::max(
      {first.size, rank_of(members.back()) + 1, known_ranks.empty() ? 0 : known_ranks.back() + 1});
  const CollectiveLog* usual = best_witness(members, number);
  OddCollective result{.how = OddCollective::silent,
                       .number = number,
                       .usual_log = usual,
                       .others = ranks_of(members),
                       .usual = entry_of(*usual, number)};
  const std::size_t most = std::max<std::size_t>(result.others.size() / 3, 1);
  for (int rank = 0; rank < size && result.odd.size() <= most; ++rank) {
    if (!heard.contains(rank)) result.odd.push_back(rank);
  }
  // One line pasted from rank 1 says nothing of rank 0.
  const bool is_excerpt = result.others.size() == 1 && first.size == 0 && known_ranks.size() < 2;
  if (result.odd.empty() || result.odd.size() > most || is_excerpt) return std::nullopt;
  return result;
}

}  // namespace

std::optional<OddCollective> find_odd_collective(const LiveStacks& live_stacks,
                                                 const Positions& positions, bool is_stuck,
                                                 const std::vector<int>& known_ranks) {
  const std::vector<Members> communicators = communicators_of(live_stacks);
  for (const Members& members : communicators) {
    if (auto odd = find_another(members, live_stacks)) return odd;
  }
  Lags lags(positions);
  std::set<int> heard;
  for (const Members& members : communicators) {
    const CollectiveLog::Source source = members.front()->source;
    if (!is_stuck && source != CollectiveLog::flight_recorder) continue;
    if (auto lag = lag_of(members)) lags.add(std::move(*lag));
    if (source == CollectiveLog::recording) continue;
    for (const CollectiveLog* log : members) heard.insert(rank_of(log));
  }
  std::optional<OddCollective> odd = lags.find();
  for (auto members = communicators.begin();
       !odd && !heard.empty() && members != communicators.end(); ++members) {
    odd = find_silent(*members, known_ranks, heard);
  }
  return odd;
}

}  // namespace cutriage::analyzer
