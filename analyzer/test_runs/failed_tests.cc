#include "analyzer/test_runs/failed_tests.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "analyzer/logs/test_logs/remarks.h"
#include "analyzer/model/report_texts.h"
#include "analyzer/test_runs/test_cases.h"
#include "analyzer/verdict/signature.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

bool was_raised_in_own_process(const Event& event) {
  return event.kind == "cuda_error" && event.fields.contains("raised_at") &&
         !event.quotes.empty() && !contains(event.quotes.front().text, "AssertionError");
}

using FirstStickyErrors = std::map<std::pair<std::string, std::string>, Diagnosis>;

// After a kernel's fault every CUDA call of the process fails, and so does every later test in it.
void link_sticky_error(FirstStickyErrors& firsts, const std::string& worker, bool has_own_assertion,
                       Diagnosis& diagnosis) {
  if (worker.empty() || !diagnosis.is_sticky) return;
  const auto [first, is_new] = firsts.try_emplace({worker, diagnosis.cause}, diagnosis);
  if (is_new || has_own_assertion) return;
  diagnosis.signature = first->second.signature;
  diagnosis.confidence = std::max(diagnosis.confidence, Confidence::likely);
  diagnosis.evidence.push_back(
      {first->second.test +
       " had this error earlier. If the two tests shared a process, that error caused this one."});
}

// A runner's exit code and its totals only say that tests failed.
bool adds_to_tests(const Diagnosis& diagnosis, const RuleBook& book) {
  const auto rule = std::ranges::find(book.rules, diagnosis.rule, &Rule::id);
  return rule == book.rules.end() || rule->role != Role::follow_on;
}

bool is_ordinary(const Diagnosis& each) { return is_one_of(each.cause, {"app.error", "unknown"}); }

// Only the words of a line go into its signature, so a key with digits is spelt in letters.
std::string signature_of_other(const OtherFailure& other) {
  std::string key = replace_all(other.kind, " ", "_");
  for (const char each : other.key) {
    const auto code = static_cast<unsigned char>(each);
    key += {static_cast<char>('a' + (code / 16)), static_cast<char>('a' + (code % 16))};
  }
  const bool has_words = !is_one_of(other.kind, {remark::unnamed, "exit code"});
  const std::string text = other.kind == remark::outside_tests
                               ? std::filesystem::path(other.quote.text).stem().string()
                               : other.quote.text;
  return signature_of({.kind = "error_line", .quotes = {{key + " " + (has_words ? text : "")}}});
}

void add_others(Judge& judge, const TestCases& cases, bool has_own, Report& report) {
  const bool can_all_retry = std::ranges::all_of(report.diagnoses, &Diagnosis::retry);
  for (const OtherFailure& other : cases.others) {
    const std::string signature = signature_of_other(other);
    if ((has_own && other.is_only_a_sign) ||
        std::ranges::count(report.diagnoses, signature, &Diagnosis::signature) != 0)
      continue;
    Evidence evidence{.events = {{.kind = "beside_tests",
                                  .fields = {{"what", other.kind}, {"said", other.quote.text}},
                                  .quotes = {other.quote}}}};
    evidence.failed = true;
    Report own = judge.report(std::move(evidence));
    if (own.diagnoses.empty()) continue;  // a user's rule calls it harmless
    Diagnosis& diagnosis = report.diagnoses.emplace_back(std::move(own.diagnoses.front()));
    diagnosis.signature = signature;
    // This only follows from the errors of the files that pytest could not collect.
    if (other.kind == remark::not_collected) diagnosis.retry = can_all_retry;
  }
}

}  // namespace

Report report_with_tests(Judge& judge, Evidence evidence) {
  TestCases cases = take_test_cases(evidence);
  const bool has_succeeded = evidence.failed == false;
  Report report = judge.report(std::move(evidence));
  if (!report.diagnoses.empty()) {
    report.diagnoses.front().test = cases.running;
    report.diagnoses.front().signature = report.signature;
  }
  if (has_succeeded && !cases.failed.empty()) {
    report.notes.push_back(
        fmt::format("{} of its tests failed, but the job exited with 0.", cases.failed.size()));
  }
  if (has_succeeded || cases.failed.empty()) {
    if (!cases.running.empty()) mask_secrets(report);
    return report;
  }

  const bool has_own =
      !report.diagnoses.empty() && (cases.was_cut_short || cases.has_odd_exit ||
                                    adds_to_tests(report.diagnoses.front(), judge.book()));
  report.diagnoses.resize(has_own ? 1 : 0);
  std::map<std::string, std::vector<Suspect>> suspects;
  FirstStickyErrors sticky;
  for (TestCase& test : cases.failed) {
    const std::vector<Event>& events = test.evidence.events;
    if (std::ranges::none_of(events, was_raised_in_own_process)) test.worker.clear();
    const bool has_assertion = std::ranges::count(events, "kernel_assertion", &Event::kind) != 0;
    Report own = judge.report(std::move(test.evidence));
    if (own.diagnoses.empty()) continue;  // a user's rule calls it harmless
    Diagnosis& diagnosis = report.diagnoses.emplace_back(std::move(own.diagnoses.front()));
    diagnosis.test = test.name;
    diagnosis.signature = own.signature;
    link_sticky_error(sticky, test.worker, has_assertion, diagnosis);
    suspects[test.name] = std::move(own.suspects);
  }
  std::ranges::stable_partition(report.diagnoses, std::not_fn(is_ordinary));
  add_others(judge, cases, has_own, report);
  if (report.diagnoses.empty()) return report;

  const Diagnosis& best = report.diagnoses.front();
  report.failed = true;
  report.signature = best.signature;
  report.history.back().failure = best;
  if (!best.evidence.empty()) report.history.back().place = best.evidence.front();
  report.first_failure = best.origin;
  if (suspects.contains(best.test)) report.suspects = suspects[best.test];
  std::ranges::stable_partition(
      report.processes, [&](const Process& each) { return each.origin.pid == best.origin.pid; });
  mask_secrets(report);
  return report;
}

}  // namespace cutriage::analyzer
