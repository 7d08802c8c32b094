#include "analyzer/triage/triage.h"

#include <algorithm>
#include <map>

#include "analyzer/model/text_walk.h"

namespace cutriage::analyzer {

CUTRIAGE_IDS(Group, &Group::signature);
CUTRIAGE_IDS(KnownFailure, &KnownFailure::signature, &KnownFailure::cause);

std::vector<Diagnosis> failures_of(const Report& report) {
  std::vector<Diagnosis> failures;
  for (const Diagnosis& diagnosis : report.diagnoses) {
    if (!failures.empty() && diagnosis.signature.empty()) continue;  // another view of the first
    failures.push_back(diagnosis);
    if (diagnosis.signature.empty()) failures.back().signature = report.signature;
  }
  // A user's rule may have called all that was seen harmless.
  if (failures.empty() && report.failed) {
    failures.push_back({.cause = "unknown",
                        .summary = "The job failed, and no rule explains why.",
                        .signature = "v1:000000000000"});
  }
  return failures;
}

std::vector<Diagnosis> failures_of_all_runs(const Report& report) {
  std::vector<Diagnosis> failures = failures_of(report);
  for (std::size_t run = 0; run + 1 < report.history.size(); ++run) {
    if (const auto& failure = report.history[run].failure) failures.push_back(*failure);
  }
  return failures;
}

bool retry_can_help(const Triage& triage) {
  return !triage.groups.empty() && triage.errors.empty() &&
         std::ranges::all_of(triage.groups, &Group::retry);
}

std::size_t count_new(const Triage& triage) {
  return std::ranges::count_if(triage.groups, [](const Group& group) { return !group.known; });
}

Triage triage_of_one_job(const Report& report) {
  Triage triage{.jobs = 1, .failed_jobs = report.failed ? 1U : 0U, .notes = report.notes};
  for (Diagnosis& failure : failures_of(report)) {
    Group& group = triage.groups.emplace_back(
        Group{.signature = failure.signature, .count = 1, .retry = failure.retry});
    group.example_job = report.folder.empty() && !failure.evidence.empty()
                            ? failure.evidence.front().source
                            : report.folder;
    if (!group.example_job.empty()) group.jobs.push_back(group.example_job);
    if (!failure.test.empty()) group.tests.push_back(failure.test);
    group.example = std::move(failure);
  }
  return triage;
}

void mark_known(Triage& triage, const std::vector<KnownFailure>& known) {
  triage.has_known_file = true;
  std::map<std::string, Group*> groups;
  for (Group& group : triage.groups) groups[group.signature] = &group;
  for (const KnownFailure& entry : known) {
    const auto [seen, is_gone] = groups.try_emplace(entry.signature, nullptr);
    // What was not read may hold this failure.
    if (is_gone && triage.errors.empty()) triage.no_longer_seen.push_back(entry);
    if (seen->second != nullptr && !seen->second->known) seen->second->known = entry;
  }
}

void for_each_text(Triage& triage, const TextVisitor& visit) { walk_texts(triage, visit); }

}  // namespace cutriage::analyzer
