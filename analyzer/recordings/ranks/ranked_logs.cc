#include "analyzer/recordings/ranks/ranked_logs.h"

#include <algorithm>

#include "analyzer/recordings/ranks/attempts.h"
#include "lib/text/regex.h"

namespace cutriage::analyzer {
namespace {

// Open MPI's and Horovod's rank.3/stderr, Paddle's workerlog.3, and the usual train_rank3.log.
std::optional<int> rank_in_name(const std::string& name) {
  static const RE2 in_folder(R"((?:^|/)rank[._-]?(\d{1,6})/std(?:out|err)[^/]*$)");
  static const RE2 in_file(
      R"((?i)(?:(?:^|[^a-z])rank[._-]?|workerlog\.)(\d{1,6})(?:[^\d/][^/]*)?$)");
  static const RE2 other_rank(R"((?i)(?:lora|node|local)[._-]?rank[^/]*$)");
  int rank = 0;
  const bool is_named =
      RE2::PartialMatch(name, in_folder, &rank) ||
      (RE2::PartialMatch(name, in_file, &rank) && !RE2::PartialMatch(name, other_rank));
  return is_named ? std::optional(rank) : std::nullopt;
}

// The rank that the lines themselves give, if they give just one.
std::optional<int> rank_in_lines(const std::vector<Event>& events) {
  std::optional<int> rank;
  for (const Event& event : events) {
    if (!event.origin.rank) continue;
    if (rank && rank != event.origin.rank) return std::nullopt;
    rank = event.origin.rank;
  }
  return rank;
}

}  // namespace

void RankedLogs::add(const std::string& name, bool is_empty, std::vector<Event> events) {
  static const RE2 worker_log(R"(((?:.*/)?attempt_(\d{1,6}))/(\d{1,4})/[^/]+)");
  std::string folder;
  int attempt = 0;
  int local_rank = 0;
  const bool is_workers = RE2::FullMatch(name, worker_log, &folder, &attempt, &local_rank);
  if (folder != workers_folder_) keep_workers();
  workers_folder_ = folder;
  workers_attempt_ = attempt;
  if (is_workers) {
    workers_.push_back({local_rank, is_empty, std::move(events)});
    return;
  }
  std::vector<std::vector<Event>> earlier = take_earlier_attempts(events, {}, false);
  restarted_.resize(std::max(restarted_.size(), earlier.size()));
  for (std::size_t i = 0; i < earlier.size(); ++i)
    keep({}, false, std::move(earlier[i]), restarted_[i]);
  keep(rank_in_name(name), is_empty, std::move(events), others_);
}

void RankedLogs::keep(std::optional<int> rank, bool is_empty, std::vector<Event> events,
                      KeptEvents& kept) {
  if (rank) has_printed_[*rank] |= !is_empty;
  for (Event& event : events) {
    if (!event.origin.rank) event.origin.rank = rank;
    kept.add(std::move(event));
  }
}

// One worker that gives its rank tells where the ranks of its node begin.
void RankedLogs::keep_workers() {
  int first_rank = 0;
  for (const WorkerLog& log : workers_) {
    const std::optional<int> rank = rank_in_lines(log.events);
    if (rank && *rank >= log.local_rank) first_rank = *rank - log.local_rank;
  }
  for (WorkerLog& log : std::exchange(workers_, {}))
    keep(first_rank + log.local_rank, log.is_empty, std::move(log.events),
         attempts_[workers_attempt_]);
}

void RankedLogs::move_into(Evidence& evidence) {
  keep_workers();
  for (auto& [attempt, kept] : attempts_) {
    if (attempt == attempts_.rbegin()->first) {
      std::ranges::move(kept.take(), std::back_inserter(evidence.events));
    } else {
      evidence.earlier_runs.push_back({.events = kept.take()});
    }
  }
  if (evidence.earlier_runs.empty()) {
    for (KeptEvents& kept : restarted_) evidence.earlier_runs.push_back({.events = kept.take()});
  }
  std::ranges::move(others_.take(), std::back_inserter(evidence.events));
  if (has_printed_.size() < 2) return;
  for (const auto& [rank, has_printed] : has_printed_)
    (has_printed ? evidence.roster.present : evidence.roster.absent).push_back({.rank = rank});
}

}  // namespace cutriage::analyzer
