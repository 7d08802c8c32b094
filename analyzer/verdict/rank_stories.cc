#include "analyzer/verdict/rank_stories.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "analyzer/model/event_fields.h"

namespace cutriage::analyzer {
namespace {

constexpr std::string_view absent_story = "no output or recording was found";
constexpr std::string_view first_story = "failed first";
constexpr std::string_view seemingly_first_story = "was the first seen to fail";
constexpr std::string_view failed_with = "failed with ";

std::string story_of(const Finding& finding, const Evidence& evidence) {
  if (!finding.story.empty()) return finding.story;
  if (finding.standing == Standing::saw_peer_go) return "lost its connection to another rank";
  if (finding.standing == Standing::told_to_stop) return "told to stop";
  if (finding.standing == Standing::waiting) return "got no answer from another rank";
  // "app.error" would not show whether two ranks raised the same exception.
  const std::string exception = text_field(evidence.events[finding.event], "exception");
  const bool is_raised = finding.diagnosis.cause == "app.error" && !exception.empty();
  return std::string(failed_with) + (is_raised ? exception : finding.diagnosis.cause);
}

// Lower is more informative: a rank's own failure says most, and its exit status least.
int weight_of(const Finding& finding) {
  if (finding.standing == Standing::own) return finding.role <= Role::symptom ? 0 : 4;
  if (finding.standing == Standing::waiting) return 1;
  return finding.standing == Standing::saw_peer_go ? 2 : 3;
}

std::string story_without_findings(const Evidence& evidence) {
  if (evidence.failed == false) return "finished";
  const bool is_unended =
      !evidence.failed && std::ranges::count(evidence.events, "job", &Event::kind) != 0;
  return is_unended ? "no end was recorded" : "reported no failure";
}

}  // namespace

std::vector<RankStory> stories_of(const std::vector<Finding>& findings, const Evidence& evidence) {
  std::map<std::optional<int>, const Finding*> telling;
  const auto offer = [&](std::optional<int> rank, const Finding& finding) {
    const Finding*& best = telling[rank];
    if (best == nullptr ||
        std::pair(weight_of(finding), finding.role) < std::pair(weight_of(*best), best->role))
      best = &finding;
  };
  for (const Finding& finding : findings) {
    if (evidence.failed == false || finding.standing == Standing::silent ||
        (finding.role == Role::harmless && finding.standing == Standing::own)) {
      continue;
    }
    offer(finding.diagnosis.origin.rank, finding);
    for (const auto& echo : evidence.events[finding.event].echoes) offer(echo.first, finding);
  }
  // A signal to a launcher counts for all its ranks.
  const Finding* of_all = telling[std::nullopt];
  const bool all_were_stopped = of_all != nullptr && of_all->standing == Standing::told_to_stop &&
                                of_all->role != Role::harmless;
  const std::string otherwise =
      all_were_stopped ? story_of(*of_all, evidence) : story_without_findings(evidence);

  std::vector<RankStory> stories;
  const Roster& roster = evidence.roster;
  for (std::size_t i = 0; i < roster.present.size(); ++i) {
    const Finding* finding = telling[roster.present[i].rank];
    const std::string story = finding != nullptr ? story_of(*finding, evidence) : otherwise;
    const bool is_own = finding != nullptr && weight_of(*finding) == 0;
    stories.push_back({roster.present[i], story, is_own});
    for (const std::vector<Origin>& alike : roster.alike)
      stories.push_back({alike.at(i), story, is_own});
  }
  return stories;
}

std::vector<int> odd_ranks_of(const std::vector<RankStory>& stories, const Report& report,
                              Standing of_verdict, std::vector<int> stopped) {
  if (of_verdict == Standing::own && report.first_failure.rank)
    stopped.push_back(*report.first_failure.rank);
  for (const RankStory& each : stories) {
    if (each.is_own_failure && each.origin.rank) stopped.push_back(*each.origin.rank);
  }
  std::ranges::sort(stopped);
  stopped.erase(std::ranges::unique(stopped).begin(), stopped.end());
  return stopped;
}

std::vector<RankGroup> group_ranks(std::vector<RankStory> stories, const Roster& roster,
                                   const Report& report, Standing of_verdict) {
  const std::optional<int> first = report.first_failure.rank;
  const bool has_rival = std::ranges::any_of(stories, [&](const RankStory& each) {
    return each.origin.rank != first && each.story.starts_with(failed_with);
  });
  // Of several ranks that hold up the rest, nothing says which stopped first.
  const bool is_one_of_several =
      report.odd_ranks.size() > 1 && (!report.waits.empty() || !report.stack_tree.empty());
  // A rank that only holds up the rest has not failed, and keeps the story of where it is.
  const bool holds_up_rest = is_one_of_several || !report.waits.empty() ||
                             (!report.diagnoses.empty() && report.diagnoses[0].cause == "job.hang");
  for (RankStory& each : stories) {
    if (first && each.origin.rank == first && of_verdict == Standing::own && !holds_up_rest)
      each.story = has_rival ? seemingly_first_story : first_story;
  }
  std::set<std::optional<int>> told;
  for (const RankStory& each : stories) told.insert(each.origin.rank);
  for (const Origin& origin : roster.absent) {
    if (!origin.rank || !told.contains(origin.rank))
      stories.push_back({origin, std::string(absent_story)});
  }
  if (stories.size() < 2) return {};
  std::vector<RankGroup> groups = fold_ranks(std::move(stories));
  std::ranges::stable_sort(groups, {}, [&](const RankGroup& group) {
    const bool is_first = first && group.ranks == std::vector{*first};
    const bool is_odd = is_one_of_several && !group.ranks.empty() &&
                        std::ranges::includes(report.odd_ranks, group.ranks);
    return std::tuple(!is_first, !is_odd, group.story != absent_story);
  });
  return groups;
}

}  // namespace cutriage::analyzer
