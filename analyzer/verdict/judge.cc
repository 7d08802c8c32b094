#include "analyzer/verdict/judge.h"

#include <algorithm>

#include "analyzer/model/event_fields.h"
#include "analyzer/model/report_texts.h"
#include "analyzer/verdict/add_if_new.h"
#include "analyzer/verdict/bystanders.h"
#include "analyzer/verdict/explanation.h"
#include "analyzer/verdict/first_part.h"
#include "analyzer/verdict/gpu_faults.h"
#include "analyzer/verdict/hangs/hang_events.h"
#include "analyzer/verdict/leads.h"
#include "analyzer/verdict/metadata_of.h"
#include "analyzer/verdict/observed_failure.h"
#include "analyzer/verdict/progress_of.h"
#include "analyzer/verdict/rank_stories.h"
#include "analyzer/verdict/runs.h"
#include "analyzer/verdict/signature.h"
#include "analyzer/verdict/survived.h"
#include "lib/text/escaping.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t most_notes_of_a_rule = 3;

void add_notes(const std::vector<Finding>& findings, std::vector<std::string>& notes) {
  std::map<const Rule*, std::vector<std::string>> by_rule;
  for (const Finding& finding : findings) {
    if (finding.rule->role != Role::harmless || finding.diagnosis.summary.empty()) continue;
    std::vector<std::string>& said = by_rule[finding.rule];
    if (said.size() == most_notes_of_a_rule) continue;
    add_if_new(said, finding.diagnosis.summary);
    add_if_new(notes, finding.diagnosis.summary);
  }
}

// A failure that left no snapshot still has the thread that it happened on.
void add_failing_thread(const Event& event, const Stack& stack, std::vector<Process>& processes) {
  if (stack.empty()) return;
  auto process = std::ranges::find_if(processes, [&](const Process& each) {
    if (event.origin.pid) return each.origin.pid == event.origin.pid;
    return !event.origin.rank || each.origin.rank == event.origin.rank;
  });
  if (process == processes.end()) process = processes.insert(processes.begin(), {event.origin});
  if (process->threads.empty())
    process->threads.push_back({.crashed = event.kind == "crash", .frames = stack});
}

// TensorFlow's OOM need not have a failed CUDA call to say whose it was.
void name_process_that_ran_out(const std::vector<Process>& processes, Diagnosis& failure) {
  if (failure.origin.pid || failure.origin.rank || !failure.cause.starts_with("gpu-oom")) return;
  const auto has_run_out = [](const Process& process) {
    return std::ranges::any_of(process.devices, [](const DeviceMemory& device) {
      return device.tensors && device.tensors->ran_out;
    });
  };
  if (std::ranges::count_if(processes, has_run_out) == 1)
    failure.origin = std::ranges::find_if(processes, has_run_out)->origin;
}

void classify_tensors(std::optional<Tensors>& tensors, const auto& classify) {
  if (!tensors) return;
  Tensors& known = *tensors;
  for (MemorySite& site : known.sites) classify(site.stack);
  for (MemorySite& site : known.peak_sites) classify(site.stack);
}

void classify_stacks(Process& process, const FrameClassifier& frames, const Evidence& evidence) {
  const auto classify = [&](Stack& stack) { frames.classify(stack, evidence.environment); };
  for (Thread& thread : process.threads) classify(thread.frames);
  for (MemorySite& site : process.host_sites) classify(site.stack);
  for (HostAllocation& each : process.host_allocations) classify(each.stack);
  for (PendingKernel& kernel : process.pending_kernels) classify(kernel.stack);
  for (ProfilerCall& call : process.profiler_calls) classify(call.stack);
  for (DeviceMemory& device : process.devices) {
    for (MemorySite& site : device.sites) classify(site.stack);
    classify_tensors(device.tensors, classify);
  }
}

// The command that the run's own events give: a crashed process's, or the last that its log shows.
std::string command_of_run(const Evidence& run) {
  std::string command;
  for (const Event& event : run.events) {
    const bool is_own = event.kind == "crash" || event.kind == "run_start" ||
                        event.kind == "command_line" ||
                        (event.kind == "process" && run.command.empty() && command.empty());
    if (std::string text = text_field(event, "command"); is_own && !text.empty())
      command = std::move(text);
  }
  return command;
}

Quote first_line_of(const Evidence& run) {
  const auto first =
      std::ranges::find_if(run.events, [](const Event& each) { return quote_of(each).line != 0; });
  return first == run.events.end() ? Quote() : quote_of(*first);
}

}  // namespace

std::vector<Finding> Judge::find(Evidence& evidence, MatchOptions options) {
  matcher_.prepare(evidence);
  return matcher_.match(evidence, options).findings;
}

// A user's rule changes a failure's cause, but not its signature.
std::string Judge::signature(const RunVerdict& verdict, const Evidence& run) {
  if (const std::optional<Evidence> rest = without_gpu_faults(run)) {
    const RunVerdict older = judge_run(matcher_, *rest, false, {.only_built_in = true});
    std::string known = older.failures.empty() ? "" : signature(older, *rest);
    sandbox().load(run);
    if (!known.empty()) return known;
  }
  const auto sign = [&](const RunVerdict& each) {
    return signature_of(
        observed_failure(each.failures.front(), each.standing, run, *book_, sandbox()));
  };
  if (verdict.failures.front().rule->place.built_in) return sign(verdict);
  const RunVerdict plain = judge_run(matcher_, run, false, {.only_built_in = true});
  return sign(plain.failures.empty() ? verdict : plain);
}

// The sandbox holds the run.
void Judge::add_run(const RunVerdict& verdict, const Evidence& run, Report& report) {
  RunOutcome& outcome = report.history.emplace_back(
      RunOutcome{.command = command_of_run(run), .place = first_line_of(run)});
  if (!verdict.failures.empty()) {
    const Finding& first = verdict.failures.front();
    outcome.failure = first.diagnosis;
    outcome.failure->signature = signature(verdict, run);
    outcome.failure->origin = first_to_fail(first, verdict.standing, run);
    outcome.place = quote_of(run.events[first.event]);
  }
  add_alarms(verdict, report.alarms);
  for (const std::string& note : verdict.matches.notes) add_if_new(report.notes, note);
  if (explains_) add_explanation(verdict, run, report.history.size(), report.explanation);
}

void Judge::add_earlier_runs(Evidence& job, Report& report) {
  for (Evidence& run : job.earlier_runs) {
    run.facts = job.facts;
    matcher_.prepare(run);
    close_run(matcher_.traits_of(run), run);
    add_run(judge_run(matcher_, run), run, report);
  }
}

void Judge::add_verdict(const RunVerdict& verdict, const Evidence& run, Report& report) {
  std::optional<Diagnosis>& failure = report.history.back().failure;
  if (!failure) return;
  name_process_that_ran_out(report.processes, *failure);
  for (const Finding& each : verdict.failures) report.diagnoses.push_back(each.diagnosis);
  const Finding& first = verdict.failures.front();
  report.signature = failure->signature;
  report.first_failure = failure->origin;
  report.suspects = matcher_.suspects(first);
  // One supervisor's command is not the whole job.
  if (run.parts.empty()) report.prove_it = proving_command(*book_, sandbox(), run, report);
  add_failing_thread(run.events[first.event], first.diagnosis.stack, report.processes);
}

Report Judge::report(Evidence evidence) {
  RanksCompared compared = compare_ranks(evidence, matcher_.frames());
  Narrowing parts = narrow_to_first_part(matcher_, evidence);
  const std::vector<Event> quoted = keep_last_run(matcher_, evidence);
  add_hang_events(std::move(compared.events), evidence);
  matcher_.prepare(evidence);

  Report report{.processes = std::move(evidence.processes),
                .host_memory = std::move(evidence.host_memory),
                .folder = evidence.folder};
  for (Process& process : report.processes) classify_stacks(process, matcher_.frames(), evidence);
  add_earlier_runs(evidence, report);
  const RunVerdict verdict = judge_run(matcher_, evidence, parts.stops_follow);
  const std::vector<Finding>& failures = verdict.failures;
  add_run(verdict, evidence, report);
  add_verdict(verdict, evidence, report);
  add_gpu_faults(evidence, report);
  if (explains_) add_quoted_errors(quoted, report.explanation);
  report.failed = evidence.failed.value_or(!failures.empty());
  report.survived = survived_in(verdict, evidence);
  report.progress = progress_of(evidence);
  report.end_was_seen = evidence.failed || report.progress.finished == true;

  std::vector<RankStory> stories =
      evidence.parts.empty() ? stories_of(verdict.standing, evidence) : std::move(parts.stories);
  if (failures.empty() || failures.front().traits.shows_stacks) {
    report.stack_tree = std::move(compared.tree);
    if (!failures.empty()) retell(std::move(compared.stories), stories);
  }
  if (!failures.empty()) {
    report.odd_ranks =
        odd_ranks_of(stories, report, failures.front().standing, std::move(compared.odd));
    std::ranges::set_difference(compared.suspects, report.odd_ranks,
                                std::back_inserter(report.suspect_ranks));
    if (failures.front().traits.shows_stacks) report.waits = std::move(compared.waits);
  }
  report.ranks = group_ranks(std::move(stories), evidence.roster, report,
                             failures.empty() ? Standing::own : failures.front().standing);
  add_notes(verdict.standing, report.notes);
  for (const std::string& note : evidence.notes) add_if_new(report.notes, note);
  report.metadata = metadata_of(evidence, report);
  if (report.history.size() == 1 && !report.metadata.command.empty())
    report.history.back().command = shell_command(report.metadata.command);
  mask_secrets(report);
  return report;
}

}  // namespace cutriage::analyzer
