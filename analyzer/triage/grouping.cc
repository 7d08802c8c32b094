#include "analyzer/triage/grouping.h"

#include <algorithm>
#include <tuple>

#include "lib/text/regex.h"

namespace cutriage::analyzer {
namespace {

void sort_without_repeats(std::vector<std::string>& names) {
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
}

}  // namespace

void Grouping::add(const std::string& job, std::vector<Diagnosis> failures) {
  const std::size_t index = jobs_.size();
  jobs_.push_back(job);
  has_failed_.push_back(!failures.empty());
  const auto rank = [](const Diagnosis& failure, const std::string& name) {
    return std::tuple(failure.confidence, std::ranges::count(name, '/'), std::string_view(name));
  };
  for (Diagnosis& failure : failures) {
    Alike& alike = by_signature_[failure.signature][failure.cause];
    alike.occurrences.push_back({index, failure.test, failure.retry});
    if (alike.occurrences.size() == 1 ||
        rank(failure, job) < rank(alike.example, jobs_[alike.example_job])) {
      alike.example = std::move(failure);
      alike.example_job = index;
    }
  }
}

// GitHub's archive of logs has each job whole, as 0_build.txt, and again step by step in build/.
std::vector<bool> Grouping::copies() const {
  static const RE2 whole(R"((.*/|)-?\d+_([^/]+)\.txt)", pattern_options());
  static const RE2 step(R"((.*)/(?:\d+_[^/]+|system)\.txt)", pattern_options());
  std::map<std::string, bool> wholes;  // whether each has failed
  std::string folder;
  std::string name;
  for (std::size_t job = 0; job < jobs_.size(); ++job) {
    if (RE2::FullMatch(jobs_[job], whole, &folder, &name))
      wholes[folder + name] |= has_failed_[job];
  }
  std::vector<bool> is_copy;
  is_copy.reserve(jobs_.size());
  for (std::size_t job = 0; job < jobs_.size(); ++job) {
    const auto own = RE2::FullMatch(jobs_[job], step, &folder) ? wholes.find(folder) : wholes.end();
    // A failed step counts unless its whole job failed too, in case the names match by chance.
    is_copy.push_back(own != wholes.end() && (own->second || !has_failed_[job]));
  }
  return is_copy;
}

Group Grouping::group_of(const std::map<std::string, Alike>& causes,
                         const std::vector<bool>& is_copy) const {
  Group group{.retry = true};
  std::size_t most = 0;
  for (const auto& [cause, alike] : causes) {
    const std::size_t before = group.count;
    for (const Occurrence& each : alike.occurrences) {
      if (is_copy[each.job]) continue;
      ++group.count;
      group.retry = group.retry && each.retry;
      group.jobs.push_back(jobs_[each.job]);
      if (!each.test.empty()) group.tests.push_back(each.test);
    }
    if (group.count - before <= most) continue;
    most = group.count - before;
    group.example = alike.example;
    group.example_job = jobs_[alike.example_job];
  }
  group.signature = group.example.signature;
  sort_without_repeats(group.jobs);
  sort_without_repeats(group.tests);
  return group;
}

Triage Grouping::take() {
  const std::vector<bool> is_copy = copies();
  Triage triage;
  for (std::size_t job = 0; job < jobs_.size(); ++job) {
    triage.jobs += is_copy[job] ? 0 : 1;
    triage.failed_jobs += !is_copy[job] && has_failed_[job] ? 1 : 0;
  }
  for (const auto& [signature, causes] : by_signature_) {
    Group group = group_of(causes, is_copy);
    if (group.count != 0) triage.groups.push_back(std::move(group));
  }
  std::ranges::stable_sort(triage.groups, [](const Group& a, const Group& b) {
    return std::tuple(b.count, a.example.cause == "app.error", std::string_view(a.example_job)) <
           std::tuple(a.count, b.example.cause == "app.error", std::string_view(b.example_job));
  });
  *this = {};
  return triage;
}

}  // namespace cutriage::analyzer
