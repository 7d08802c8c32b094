#include "confirm/conclusion.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "confirm/batch/batch_finding.h"
#include "confirm/nan/nan_finding.h"
#include "confirm/run/commentary.h"
#include "lib/text/escaping.h"
#include "lib/text/strings.h"

namespace cutriage::confirm {
namespace {

using analyzer::Confidence;
using analyzer::Diagnosis;
using analyzer::Report;
using analyzer::Verdict;
using State = Standing::State;
using Standings = std::vector<const Standing*>;

// Corrected for the number of variants, and for testing after every run.
double p_value_of(const Standing& standing) {
  return false_confirmations * standing.needed / standing.evidence;
}

std::string finding_of(const Standing& standing) {
  const Run* witness = standing.witness;
  if (witness == nullptr)
    return "It did not fail, so it located nothing. The fault may depend on timing.";
  if (witness->ending != Ending::failed) return "It " + outcome_text(*witness) + ".";
  // A tool that wraps the job prints what it found, which `place` has.
  const auto wraps = [](const analyzer::Change& change) { return !change.wrap.empty(); };
  if (standing.arm.shows != Shows::nothing && std::ranges::none_of(standing.arm.changes, wraps)) {
    return witness->kernel_fault.kernel.empty()
               ? "It failed, but did not single out a kernel."
               : "It found " + fault_text(witness->kernel_fault) + ".";
  }
  const bool adds_place = !contains(witness->summary, witness->place);
  return witness->summary + (adds_place ? " The fault is in " + witness->place + "." : "");
}

std::string detail_of(const Standing& standing) {
  const Run* witness = standing.witness;
  if (standing.runs == 0) return "It has not run yet.";
  if (standing.arm.locates) return finding_of(standing);
  if (standing.state == State::confirmed) {
    return fmt::format(
        "It survived all {}, while the command failed in {} of {} drawn among them (p = {:.2g}).",
        counted(standing.runs, "run"), standing.baseline_failures, standing.baseline_runs,
        p_value_of(standing));
  }
  if (standing.state == State::ruled_out) {
    return standing.arm.without_injector
               ? "The same failure, as far as its output and its ending show."
               : "The same failure.";
  }
  if (witness == nullptr)
    return "It has not failed, but the runs are too few to tell that from chance.";
  if (witness->ending != Ending::failed) return "It " + outcome_text(*witness) + ".";
  if (!witness->undone.empty()) return "The change did not take effect: " + witness->undone + ".";
  return "It failed in another way: " + witness->summary;
}

analyzer::Experiment experiment_of(const Standing& standing) {
  analyzer::Experiment experiment{.id = standing.arm.rule != nullptr ? standing.arm.rule->id : "",
                                  .suspect = standing.arm.suspect,
                                  .change = standing.arm.name,
                                  .runs = standing.runs,
                                  .failures = standing.failures,
                                  .detail = detail_of(standing)};
  if (standing.state == State::ruled_out) experiment.verdict = Verdict::ruled_out;
  if (standing.state == State::confirmed) {
    experiment.verdict = Verdict::confirmed;
    experiment.p_value = p_value_of(standing);
  }
  return experiment;
}

Standings standings_in(State state, const Inquiry& inquiry) {
  Standings found;
  for (const Standing& each : inquiry.standings()) {
    if (each.state == state) found.push_back(&each);
  }
  return found;
}

// A pair that is enough says more than all the changes together.
Standings proofs_of(const Inquiry& inquiry) {
  Standings proofs = standings_in(State::confirmed, inquiry);
  const auto is_pair = [](const Standing* each) { return each->arm.members.size() == 2; };
  if (std::ranges::any_of(proofs, is_pair))
    std::erase_if(proofs, [](const Standing* each) { return each->arm.members.size() > 2; });
  return proofs;
}

std::vector<std::string> suspects_of(const Standings& standings) {
  std::vector<std::string> names;
  for (const Standing* each : standings) {
    if (std::ranges::find(names, each->arm.suspect) == names.end())
      names.push_back(each->arm.suspect);
  }
  return names;
}

const Standing* standing_that_tests(const std::string& cause, const Standings& standings) {
  const auto found = std::ranges::find_if(standings, [&](const Standing* each) {
    return each->arm.rule != nullptr && analyzer::is_found(each->arm.rule->proves, cause);
  });
  return found != standings.end() ? *found : nullptr;
}

// A change that ends a failure does not prove a guess at why, so only what was observed is kept.
std::string observed_cause(const Diagnosis& diagnosis, const analyzer::RuleBook& book) {
  if (diagnosis.confidence == Confidence::certain ||
      analyzer::is_found(R"(^(crash\.|app\.|job\.|kernel\.))", diagnosis.cause))
    return diagnosis.cause;
  const std::string family = diagnosis.cause.substr(0, diagnosis.cause.find('.'));
  const bool exists =
      std::ranges::find(book.causes, family, &analyzer::Cause::id) != book.causes.end();
  return exists && family != "profiler" ? family : "unknown";
}

std::string claim_of(const Arm& arm) {
  if (!arm.members.empty())
    return "The failure ends with these changes together, and with none alone: " + arm.name + ".";
  return arm.summary.empty() ? "The failure ends with this change: " + arm.name + "." : arm.summary;
}

Diagnosis proved_by(const Arm& arm, const Diagnosis& seen, const analyzer::RuleBook& book) {
  Diagnosis proved = seen;
  proved.confidence = Confidence::confirmed;
  if (arm.rule != nullptr && analyzer::is_found(arm.rule->proves, seen.cause)) return proved;
  const bool names_cause = arm.rule != nullptr && !arm.rule->cause.empty();
  proved.cause = names_cause ? arm.rule->cause : observed_cause(seen, book);
  proved.summary = claim_of(arm);
  std::erase_if(proved.evidence, [](const analyzer::Quote& quote) { return quote.source.empty(); });
  proved.evidence.insert(proved.evidence.begin(), {seen.summary});
  if (proved.cause != seen.cause) proved.fixes.clear();
  return proved;
}

void raise_diagnosis(const Standings& proofs, const analyzer::RuleBook& book, Report& report) {
  const Diagnosis seen = report.diagnoses.front();
  const Standing* first = standing_that_tests(seen.cause, proofs);
  if (first == nullptr) first = proofs.front();
  std::vector<Diagnosis> diagnoses{proved_by(first->arm, seen, book)};
  const auto add = [&](const Diagnosis& other) {
    if (std::ranges::find(diagnoses, other.cause, &Diagnosis::cause) == diagnoses.end())
      diagnoses.push_back(other);
  };
  std::vector<std::string> fixes;
  for (const Standing* each : proofs) {
    // The diagnosis that an experiment proves has its own advice.
    if (standing_that_tests(seen.cause, {each}) == nullptr)
      fixes.push_back("This ends the failure: " + each->arm.name + ".");
    if (each->arm.rule != nullptr && !each->arm.rule->cause.empty())
      add(proved_by(each->arm, seen, book));
  }
  Diagnosis& best = diagnoses.front();
  best.fixes.insert(best.fixes.begin(), fixes.begin(), fixes.end());
  if (const auto names = suspects_of(proofs); names.size() > 1 && first->arm.members.empty()) {
    best.evidence.insert(best.evidence.begin(), {best.summary});
    best.summary = fmt::format("The failure needs {} together. A change to {} ends it.",
                               fmt::join(names, " and "), names.size() == 2 ? "either" : "any one");
  }
  std::ranges::for_each(report.diagnoses, add);
  report.diagnoses = diagnoses;
}

// A smaller batch ends an OOM of almost any cause, so it proves only what its rule names.
Standings proofs_of_cause(const Inquiry& inquiry, const Report& report) {
  if (report.diagnoses.empty()) return {};
  Standings proofs = proofs_of(inquiry);
  const bool has_several = proofs.size() > 1;
  std::erase_if(proofs, [&](const Standing* each) {
    return each->arm.batch_size != 0 && each->arm.members.empty() &&
           (has_several || standing_that_tests(report.diagnoses.front().cause, {each}) == nullptr);
  });
  return proofs;
}

// Of the runs that named the bad kernel, the last that added a line; else the first.
const Standing* best_locating(const Inquiry& inquiry) {
  const Standing* best = nullptr;
  for (const Standing& each : inquiry.standings()) {
    if (each.arm.shows == Shows::nothing || each.witness == nullptr) continue;
    const KernelFault& fault = each.witness->kernel_fault;
    if (!fault.kernel.empty() && fault.kernel == inquiry.kernel_fault().kernel &&
        (best == nullptr || is_located(fault)))
      best = &each;
  }
  return best;
}

// The run that located a kernel's fault says more than the unchanged command's, but the signature
// stays that of the failure which the user meets.
Report with_kernel_located(Report report, const Inquiry& inquiry,
                           const std::filesystem::path& folder, Examiner& examiner) {
  const Standing* best = best_locating(inquiry);
  if (best == nullptr) return report;
  Report located = examiner.report(folder / best->witness->folder);
  if (located.diagnoses.empty()) return report;
  located.signature = report.signature;
  Diagnosis& shown = located.diagnoses.front();
  const Diagnosis& seen = report.diagnoses.front();
  shown.signature = seen.signature;
  // A dump may abort the process before it has printed the assertion's condition.
  if (seen.cause == "kernel.assert" && shown.rule != seen.rule && contains(seen.summary, ": "))
    shown.evidence.push_back({"Without the change: " + seen.summary});
  located.notes.push_back(fmt::format("The failure shown is from {}, with this change: {}.",
                                      best->witness->folder, best->arm.name));
  return located;
}

// If the diagnosis was ruled out, the run that did so shows the failure without that suspect.
Report report_of_failure(const Inquiry& inquiry, const std::filesystem::path& folder,
                         Examiner& examiner) {
  Report report = examiner.report(folder / inquiry.reference()->folder);
  if (report.diagnoses.empty()) return report;
  const std::string cause = report.diagnoses.front().cause;
  const Standing* refutation = standing_that_tests(cause, standings_in(State::ruled_out, inquiry));
  if (refutation == nullptr || refutation->arm.batch_size != 0 ||
      standing_that_tests(cause, proofs_of(inquiry)) != nullptr)
    return with_kernel_located(std::move(report), inquiry, folder, examiner);
  report = examiner.report(folder / refutation->witness->folder);
  for (Diagnosis& each : report.diagnoses) {
    if (each.cause == cause && each.confidence == Confidence::likely)
      each.confidence = Confidence::possible;
  }
  report.notes.push_back(fmt::format(
      "The failure looked like {} at first. The one shown is from the run with this change: {}.",
      cause, refutation->arm.name));
  return report;
}

std::string absence_text(std::span<const Run> runs) {
  if (runs.empty()) return "It was interrupted before any run had ended.";
  const int count = static_cast<int>(runs.size());
  std::string text = fmt::format("The failure did not reproduce in {}.", counted(count, "run"));
  if (std::ranges::find(runs, Ending::hid_crash, &Run::ending) != runs.end())
    return "A process crashed, but the command exits with 0, so no run counts as failed. If it is "
           "a pipeline, put 'set -o pipefail;' before it.";
  if (const auto cut = std::ranges::count(runs, Ending::timed_out, &Run::ending); cut > 0) {
    return text + fmt::format(
                      " {} of them timed out: raise --timeout, or give --hang-timeout if the "
                      "failure is a hang.",
                      cut);
  }
  // The rate at which so many good runs in a row have a chance of 5%.
  return text + fmt::format(" It may still strike in up to {:.0f}% of runs.",
                            std::ceil(100 * (1 - std::pow(false_confirmations, 1.0 / count))));
}

std::string summary_of(const Inquiry& inquiry, const analyzer::Confirmation& confirmation,
                       Stop stop) {
  std::string text = fmt::format("The command failed in {} of {}.", confirmation.baseline.failures,
                                 counted(confirmation.baseline.runs, "run"));
  const KernelFault& fault = inquiry.kernel_fault();
  if (!fault.kernel.empty()) text += " The fault is in " + fault_text(fault) + ".";
  if (stop == Stop::not_reproduced)
    return text + " The failure does not reproduce often enough to be tested.";
  if (stop == Stop::decided) {
    const auto traced_nan = [](const Standing& each) {
      return each.witness != nullptr && !each.witness->first_nan.operation.empty();
    };
    if (is_located(fault) || std::ranges::any_of(inquiry.standings(), traced_nan)) return text;
    return text +
           (proofs_of(inquiry).empty() ? " No cause was confirmed; add suspects with --try." : "");
  }
  return text +
         (stop == Stop::interrupted ? " The work was interrupted." : " --max-runs ended the work.");
}

// Each unchanged run after the first was a retry.
void withdraw_failed_retry(const analyzer::Baseline& unchanged, Report& report) {
  if (unchanged.runs <= 2 || unchanged.failures != unchanged.runs) return;
  for (Diagnosis& each : report.diagnoses) each.retry = false;
}

// A way to locate a fault is not missed once the fault has been located.
std::vector<analyzer::UntestedSuspect> still_untested(const Plan& plan, const Inquiry& inquiry) {
  std::vector<analyzer::UntestedSuspect> untested = plan.untested;
  if (is_located(inquiry.kernel_fault()))
    std::erase_if(untested, [](const auto& each) { return each.suspect == "kernel"; });
  return untested;
}

}  // namespace

Report conclude(const Plan& plan, std::span<const Run> runs, Stop stop,
                const std::filesystem::path& folder, Examiner& examiner) {
  constexpr std::array stops{"decided", "not-reproduced", "max-runs", "interrupted"};
  const Inquiry inquiry(plan.arms, runs);
  analyzer::Confirmation confirmation{.runs = static_cast<int>(runs.size()),
                                      .stopped = stops.at(static_cast<std::size_t>(stop)),
                                      .untested = still_untested(plan, inquiry),
                                      .folder = folder.string()};
  int other_failures = 0;
  for (const Run& run : runs) {
    if (run.arm != baseline) continue;
    ++confirmation.baseline.runs;
    if (run.ending == Ending::failed)
      ++(inquiry.reproduces(run) ? confirmation.baseline.failures : other_failures);
  }
  const bool has_failed = inquiry.reference() != nullptr;
  Report report = has_failed ? report_of_failure(inquiry, folder, examiner) : Report();
  report.failed = has_failed;
  report.prove_it.clear();
  report.details = folder.string();
  confirmation.summary = has_failed ? summary_of(inquiry, confirmation, stop) : absence_text(runs);
  if (stop != Stop::decided)
    confirmation.summary += " To go on, run it again with --out " + shell_word(folder.string());
  report.confirmation = confirmation;
  if (other_failures > 0)
    report.notes.push_back(
        fmt::format("The command failed with another error in {}, which prove nothing.",
                    counted(other_failures, "run")));

  if (const Standings proofs = proofs_of_cause(inquiry, report); !proofs.empty())
    raise_diagnosis(proofs, examiner.book(), report);
  for (const Standing& each : inquiry.standings()) {
    if (each.state == State::not_needed) continue;
    report.experiments.push_back(experiment_of(each));
    if (each.arm.with_nan_probe) add_nan_finding(each, *inquiry.reference(), report);
    if (each.state == State::confirmed || each.state == State::ruled_out)
      std::erase_if(report.suspects,
                    [&](const auto& suspect) { return suspect.name == each.arm.suspect; });
  }
  for (const Arm& arm : plan.arms) {
    if (arm.batch_size != 0 && plan.batch)
      add_batch_finding(BatchSearch(*plan.batch, runs), arm, runs, report);
  }
  withdraw_failed_retry(confirmation.baseline, report);
  return report;
}

Report outline(const Plan& plan, const analyzer::Invocation& invocation, bool is_exact,
               int max_runs) {
  Report report;
  for (const Arm& arm : plan.arms) {
    const analyzer::Words words = variant_of(arm, invocation).words;
    std::string detail = words == invocation.words ? "" : "It runs: " + shell_command(words);
    if (arm.is_fallback) detail.insert(0, "Only if the one above decides nothing. ");
    if (arm.batch_size != 0) detail.insert(0, "And then other sizes, to find what fits. ");
    if (arm.locates)
      detail.insert(0, arm.with_nan_probe
                           ? "To locate the first NaN. "
                           : "To locate the fault of a kernel, if that is still needed. ");
    detail.erase(detail.find_last_not_of(' ') + 1);
    report.experiments.push_back({.id = arm.rule != nullptr ? arm.rule->id : "",
                                  .suspect = arm.suspect,
                                  .change = arm.name,
                                  .detail = detail});
  }
  report.confirmation = {
      .stopped = "dry-run",
      .summary = fmt::format(
          "Nothing was run. The command would run until it fails, and then in turn with these "
          "changes: up to {} in all, each with its side effects.{}",
          counted(max_runs, "run"),
          is_exact
              ? ""
              : " The failure decides which of them are used, and may add its framework's pool."),
      .untested = plan.untested};
  return report;
}

}  // namespace cutriage::confirm
