#include "analyzer/verdict/hangs/communicators.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace cutriage::analyzer {
namespace {

void list_unknown(const std::vector<int>& members, Communicator& communicator) {
  std::ranges::stable_sort(communicator.logs, {}, rank_of);
  for (const int rank : members) {
    if (!std::ranges::binary_search(communicator.logs, rank, {}, rank_of))
      communicator.unknown.push_back(rank);
  }
  communicator.has_all_members = true;
}

// A rank that has no dump may have printed its counts.
std::vector<Communicator> of_dumps(const LiveStacks& live_stacks,
                                   std::set<const CollectiveLog*>& taken) {
  std::map<std::pair<int, std::string_view>, const CollectiveLog*> lines;
  for (const CollectiveLog& log : live_stacks.logs) {
    if (log.source != CollectiveLog::watchdog) continue;
    if (live_stacks.dumps.contains(rank_of(&log))) {
      taken.insert(&log);
    } else {
      lines[{rank_of(&log), log.communicator}] = &log;
    }
  }
  std::vector<Communicator> communicators;
  communicators.reserve(live_stacks.groups.size());
  for (const ProcessGroup& group : live_stacks.groups)
    communicators.push_back({group.name, &group, CollectiveLog::flight_recorder});
  for (const auto& [rank, record] : live_stacks.dumps) {
    for (const auto& [group, log] : record.logs) communicators[group].logs.push_back(&log);
  }
  for (Communicator& each : communicators) {
    if (each.logs.empty()) continue;
    for (const int rank : each.group->members) {
      const auto line = lines.find({rank, each.name});
      if (line == lines.end() || each.group->has_exchanges) continue;
      each.logs.push_back(line->second);
      taken.insert(line->second);
    }
    list_unknown(each.group->members, each);
  }
  return communicators;
}

// Lines that name no group are taken to be of the whole job's, if they agree.
void add_whole_job(const std::vector<int>& known_ranks, Communicator& communicator) {
  const std::vector<const CollectiveLog*>& logs = communicator.logs;
  const auto agrees = [&](const CollectiveLog* log) {
    return log->completed == logs.front()->completed;
  };
  // One line pasted from rank 1 says nothing of rank 0.
  const bool is_excerpt = logs.size() == 1 && known_ranks.size() < 2;
  const bool is_whole_job = communicator.name.empty() ? std::ranges::all_of(logs, agrees)
                                                      : communicator.name == default_group;
  if (is_excerpt || !is_whole_job) return;
  std::vector<int> members;
  const int last = std::max(rank_of(logs.back()), known_ranks.empty() ? 0 : known_ranks.back());
  for (int rank = 0; rank <= last; ++rank) members.push_back(rank);
  list_unknown(members, communicator);
}

// The injector knows a communicator by a random id. It is the group that alone has the same members
// and, in each of their dumps, the same count.
void find_namesakes(std::vector<Communicator>& communicators) {
  std::map<std::vector<int>, std::vector<const Communicator*>> by_members;
  for (const Communicator& each : communicators) {
    if (each.group == nullptr || each.logs.empty()) continue;
    std::vector<int> members = each.group->members;
    std::ranges::sort(members);
    by_members[std::move(members)].push_back(&each);
  }
  for (Communicator& each : communicators) {
    if (each.source != CollectiveLog::recording) continue;
    const auto ranks = each.logs | std::views::transform(rank_of);
    const auto found = by_members.find({ranks.begin(), ranks.end()});
    if (found == by_members.end()) continue;
    const auto agrees = [&](const Communicator* dumped) {
      return std::ranges::all_of(dumped->logs, [&](const CollectiveLog* log) {
        const CollectiveLog* own = log_in(each, rank_of(log));
        return own != nullptr && own->entered == log->entered;
      });
    };
    if (std::ranges::count_if(found->second, agrees) == 1)
      each.namesake = (*std::ranges::find_if(found->second, agrees))->group;
  }
}

}  // namespace

const CollectiveLog* log_in(const Communicator& communicator, int rank) {
  const auto found = std::ranges::lower_bound(communicator.logs, rank, {}, rank_of);
  return found != communicator.logs.end() && rank_of(*found) == rank ? *found : nullptr;
}

std::vector<Communicator> communicators_of(const LiveStacks& live_stacks,
                                           const std::vector<int>& known_ranks) {
  std::set<const CollectiveLog*> taken;
  std::vector<Communicator> communicators = of_dumps(live_stacks, taken);
  std::map<std::pair<CollectiveLog::Source, std::string>, std::vector<const CollectiveLog*>> rest;
  for (const CollectiveLog& log : live_stacks.logs) {
    if (log.origin.rank && !taken.contains(&log))
      rest[{log.source, log.communicator}].push_back(&log);
  }
  std::set<LiveStacks::ProcessKey> living;
  for (const LiveProcess& process : live_stacks.processes) living.insert(key_of(process.origin));
  const auto lives = [&](const CollectiveLog* log) { return living.contains(key_of(log->origin)); };
  for (auto& [key, logs] : rest) {
    const auto& [source, name] = key;
    // An earlier attempt's communicators are in the recording too.
    if (source == CollectiveLog::recording && live_stacks.occasion == LiveStacks::hang &&
        std::ranges::none_of(logs, lives))
      continue;
    std::ranges::stable_sort(logs, {}, rank_of);
    Communicator& added =
        communicators.emplace_back(Communicator{name, nullptr, source, std::move(logs)});
    if (source == CollectiveLog::watchdog) add_whole_job(known_ranks, added);
  }
  find_namesakes(communicators);
  return communicators;
}

}  // namespace cutriage::analyzer
