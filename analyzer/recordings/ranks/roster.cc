#include "analyzer/recordings/ranks/roster.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <tuple>
#include <utility>

#include "analyzer/logs/rank_directory.h"
#include "analyzer/model/rank_groups.h"
#include "analyzer/recordings/ranks/host_list.h"
#include "lib/recording/reader/rank.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

using Ranks = std::map<int, Origin>;

// Whether the event shows how a rank ended.
bool shows_an_ending(const Event& event) {
  return is_one_of(event.kind,
                   {"peer_gone", "collective_timeout", "python_error", "told_to_stop", "teardown",
                    "exit_status", "crash", "killed", "finished", "outside_signal"}) ||
         (event.kind == "job" && event.fields.contains("ended"));
}

void add_rank(const Origin& origin, Ranks& ranks) {
  if (!origin.rank || *origin.rank >= recording::most_ranks) return;
  Origin& listed = ranks.try_emplace(*origin.rank, origin).first->second;
  if (listed.host.empty()) listed.host = origin.host;
}

// The pid of a line may be a loader worker's, so it is not taken for the rank's.
void add_ranks_of(const Event& event, Ranks& ranks) {
  const Origin& origin = event.origin;
  add_rank({origin.rank, event.kind == "exit_status" ? origin.pid : std::nullopt, origin.host},
           ranks);
  for (const auto& [rank, host] : event.echoes) add_rank({.rank = rank, .host = host}, ranks);
}

void add_hosts(const Ranks& ranks, std::vector<Event>& events) {
  for (Event& event : events) {
    const auto found = event.origin.rank ? ranks.find(*event.origin.rank) : ranks.end();
    if (found == ranks.end()) continue;
    if (event.origin.host.empty()) event.origin.host = found->second.host;
    event.origin.local_rank = found->second.local_rank;
  }
}

std::vector<Origin> listed(const Ranks& ranks) {
  const auto origins = std::views::values(ranks);
  return {origins.begin(), origins.end()};
}

// Whether the supervisor's own number is that of a launcher, as with srun and torchrun.
bool starts_ranks(const recording::Placement& placement, const RecordedFolder& folder,
                  const Evidence& part) {
  const auto is_other_process = [&](const RecordedProcess& recorded) {
    const auto rank = recording::rank_of(recorded.process.environment);
    return rank && (rank->number != placement.number ||
                    (rank->launcher == "torchrun" && placement.launcher != "torchrun"));
  };
  return placement.starts_ranks || std::ranges::any_of(folder.processes, is_other_process) ||
         std::ranges::any_of(
             part.events, [&](const Event& event) { return event.fields.contains("local_rank"); });
}

struct Workers {
  std::map<int, Origin> by_pid;  // of every process; a launcher has no rank
  Ranks ranks;
  int rank_count = 0;
};

// Loader workers inherit their rank's variables. The rank itself is the one whose parent has none.
Workers workers_of(const RecordedFolder& folder, const std::string& outer_launcher) {
  Workers workers;
  for (const RecordedProcess& recorded : folder.processes) {
    const auto rank = recording::rank_of(recorded.process.environment);
    // Kubeflow gives a pod's launcher a RANK. Only the launcher's workers also have a LOCAL_RANK.
    const bool is_rank = rank && (rank->launcher != outer_launcher ||
                                  (outer_launcher == "torch" && rank->local_number));
    Origin& origin = workers.by_pid[recorded.process.pid] = origin_of(recorded.process);
    if (is_rank) {
      workers.rank_count = std::max(workers.rank_count, rank->count);
    } else {
      origin.rank = origin.local_rank = std::nullopt;
    }
  }
  std::map<int, std::tuple<int, bool, std::int64_t>> fits;
  for (const RecordedProcess& recorded : folder.processes) {
    const recording::Process& process = recorded.process;
    const Origin& origin = workers.by_pid.at(process.pid);
    if (!origin.rank) continue;
    const auto parent = workers.by_pid.find(process.parent_pid);
    const std::tuple fit(recording::restarts_of(process.environment).value_or(0),
                         parent == workers.by_pid.end() || parent->second.rank != origin.rank,
                         -static_cast<std::int64_t>(process.created_ns));
    const auto [best, is_first] = fits.try_emplace(*origin.rank, fit);
    if (!is_first && fit < best->second) continue;
    best->second = fit;
    workers.ranks[*origin.rank] = origin;
  }
  return workers;
}

Origin rank_of_command(const recording::RunSummary& run) {
  Origin origin{.rank = run.placement.number, .host = run.host};
  if (run.pid != 0) origin.pid = run.pid;
  if (run.placement.local_number >= 0) origin.local_rank = run.placement.local_number;
  return origin;
}

// The folder is one rank's, and so is all that it printed.
void give_all_to(const Origin& rank, Evidence& part) {
  const auto give = [&](Origin& origin) {
    origin = {rank.rank, origin.pid, rank.host, rank.local_rank};
  };
  for (Event& event : part.events) {
    give(event.origin);
    event.echoes.clear();
  }
  for (Process& process : part.processes) give(process.origin);
  part.roster.present = {rank};
}

// Where each host has consecutive ranks, the ranks that are present give the hosts of the rest.
std::map<int, std::string> hosts_by_block(const std::vector<Attendance>& parts) {
  std::map<std::string, int> starts;
  std::map<int, std::string> hosts;
  for (const Attendance& part : parts) {
    for (const Origin& origin : part.ranks) {
      if (!origin.rank || !origin.local_rank) return {};
      const int start = *origin.rank - *origin.local_rank;
      const auto [known, is_new] = starts.try_emplace(part.host, start);
      if (known->second != start) return {};
      for (int rank = start; is_new && rank < start + part.placement.local_count; ++rank) {
        if (!hosts.try_emplace(rank, part.host).second) return {};
      }
    }
  }
  return hosts;
}

std::vector<std::string> hosts_without_part(const std::vector<Attendance>& parts) {
  std::vector<std::string> hosts;
  std::set<std::string> seen;
  for (const Attendance& part : parts) {
    if (hosts.empty() && seen.empty()) hosts = expand_host_list(part.placement.nodes);
    seen.insert({part.host, part.placement.node});
  }
  std::erase_if(hosts, [&](const std::string& host) { return seen.contains(host); });
  return hosts;
}

Event silence_of(const std::vector<Origin>& silent, bool is_recorded) {
  std::vector<RankStory> stories;
  stories.reserve(silent.size());
  for (const Origin& origin : silent) stories.push_back({origin});
  const RankGroup group = fold_ranks(std::move(stories)).front();
  Event event{.kind = "silent_ranks",
              .fields = {{"ranks", format_ranks(group.ranks)},
                         {"number_of_ranks", static_cast<double>(group.ranks.size())},
                         {"has_recordings", is_recorded},
                         {"hosts", name_hosts(group.hosts)},
                         {"number_of_hosts", static_cast<double>(group.hosts.size())}},
              .recorded = true};
  if (group.ranks.size() == 1) event.origin.rank = group.ranks.front();
  if (group.hosts.size() == 1) event.origin.host = group.hosts.front();
  return event;
}

// The ranks whose end no event shows.
std::vector<Origin> silent_in(const Evidence& evidence) {
  std::set<int> ended;
  for (const Event& event : evidence.events) {
    if (!shows_an_ending(event)) continue;
    if (event.origin.rank) ended.insert(*event.origin.rank);
    for (const auto& echo : event.echoes) ended.insert(echo.first);
  }
  std::vector<Origin> silent;
  for (const Evidence& part : evidence.parts) {
    if (!part.failed && std::ranges::none_of(part.events, shows_an_ending)) {
      std::ranges::copy(part.roster.present, std::back_inserter(silent));
      for (const auto& alike : part.roster.alike)
        std::ranges::copy(alike, std::back_inserter(silent));
    }
  }
  if (evidence.parts.empty()) silent = evidence.roster.present;
  std::ranges::copy(evidence.roster.absent, std::back_inserter(silent));
  std::erase_if(silent,
                [&](const Origin& each) { return each.rank && ended.contains(*each.rank); });
  return silent;
}

// A number before a colon may be a rank, or a line of a listing.
void add_ranks_of_logs(Evidence& evidence) {
  Ranks ranks;
  for (const Origin& origin : evidence.roster.present) add_rank(origin, ranks);
  double count = 0;
  for (const Event& event : evidence.events) {
    if (!event.recorded && (event.kind == rank_identity || shows_an_ending(event)))
      add_ranks_of(event, ranks);
    if (event.kind == rank_identity)
      count = std::max(count, number_of(event, "world_size").value_or(0));
  }
  add_hosts(ranks, evidence.events);
  std::vector<Origin>& absent = evidence.roster.absent;
  std::erase_if(absent,
                [&](const Origin& each) { return each.rank && ranks.contains(*each.rank); });
  if (ranks.empty()) return;
  std::set<std::optional<int>> known_absent;
  for (const Origin& origin : absent) known_absent.insert(origin.rank);
  count = std::max<double>(count, ranks.rbegin()->first + 1);
  for (int rank = 0; count <= 2.0 * static_cast<double>(ranks.size()) && rank < count; ++rank) {
    if (ranks.size() > 1 && !ranks.contains(rank) && !known_absent.contains(rank) &&
        evidence.folder.empty())
      absent.push_back({.rank = rank});
  }
  evidence.roster.present = listed(ranks);
}

// Lightning's log names a rank that its variables do not show.
Origin with_rank_of(Origin recorded, const Origin& stated) {
  if (!recorded.rank) recorded.rank = stated.rank;
  return recorded;
}

}  // namespace

int identify_ranks(const RecordedFolder& folder, Evidence& part) {
  const bool is_placed = folder.run && !folder.run->placement.job.empty();
  const recording::Placement placement = is_placed ? folder.run->placement : recording::Placement();
  if (is_placed && placement.number >= 0 && !starts_ranks(placement, folder, part)) {
    give_all_to(rank_of_command(*folder.run), part);
    return placement.count;
  }
  Workers workers = workers_of(folder, placement.launcher);
  const auto identify = [&](Origin& origin) {
    const auto found = origin.pid ? workers.by_pid.find(*origin.pid) : workers.by_pid.end();
    if (found != workers.by_pid.end() && (origin.host.empty() || origin.host == found->second.host))
      origin = with_rank_of(found->second, origin);
    if (is_placed && origin.host.empty()) origin.host = folder.run->host;
  };
  for (Process& process : part.processes) identify(process.origin);
  for (Event& event : part.events) {
    if (event.kind != "job" && event.kind != "outside_signal") identify(event.origin);
    if (is_placed && shows_an_ending(event)) add_ranks_of(event, workers.ranks);
  }
  add_hosts(workers.ranks, part.events);
  part.roster.present = listed(workers.ranks);
  if (is_placed && workers.ranks.empty()) part.roster.present = {{.host = folder.run->host}};
  return workers.rank_count;
}

std::vector<Origin> absent_from(const std::vector<Attendance>& parts) {
  std::set<int> present;
  int rank_count = 0;
  int part_count = 0;
  for (const Attendance& part : parts) {
    part_count = std::max(part_count, part.placement.count);
    rank_count = std::max(rank_count, std::min(part.rank_count, recording::most_ranks));
    for (const Origin& origin : part.ranks) present.insert(origin.rank.value_or(-1));
  }
  std::vector<Origin> absent;
  if (std::cmp_greater_equal(parts.size(), part_count)) return absent;
  const std::vector<std::string> lost_hosts = hosts_without_part(parts);
  // A part whose ranks are not known may hold any of them.
  if (!present.contains(-1)) {
    std::map<int, std::string> hosts = hosts_by_block(parts);
    for (int rank = 0; rank < rank_count; ++rank) {
      if (!present.contains(rank)) absent.push_back({.rank = rank, .host = hosts[rank]});
    }
  }
  for (const std::string& host : lost_hosts) absent.push_back({.host = host});
  return absent;
}

void complete_roster(Evidence& evidence) {
  if (evidence.parts.empty()) add_ranks_of_logs(evidence);
  std::size_t count = evidence.roster.present.size() + evidence.roster.absent.size();
  for (const Evidence& part : evidence.parts)
    count += part.roster.present.size() * (part.roster.alike.size() + 1);
  // Silent ranks are evidence only if most ranks did report their end.
  std::vector<Origin> silent = silent_in(evidence);
  const auto is_minority = [&] {
    return 2 * static_cast<std::size_t>(std::ranges::count_if(
                   silent, [](const Origin& each) { return each.rank.has_value(); })) <=
           count;
  };
  if (!is_minority()) silent = evidence.roster.absent;
  if (count > 1 && !silent.empty() && is_minority())
    evidence.events.push_back(silence_of(silent, !evidence.folder.empty()));
}

}  // namespace cutriage::analyzer
