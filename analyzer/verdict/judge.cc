#include "analyzer/verdict/judge.h"

#include <algorithm>

#include "analyzer/model/report_texts.h"
#include "analyzer/verdict/bystanders.h"
#include "analyzer/verdict/first_failure.h"
#include "analyzer/verdict/first_part.h"
#include "analyzer/verdict/hangs/hang_events.h"
#include "analyzer/verdict/leads.h"
#include "analyzer/verdict/metadata_of.h"
#include "analyzer/verdict/observed_failure.h"
#include "analyzer/verdict/rank_stories.h"
#include "analyzer/verdict/signature.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t most_notes_of_a_rule = 3;

template <typename T>
void add_if_new(std::vector<T>& items, const T& item) {
  if (std::ranges::find(items, item) == items.end()) items.push_back(item);
}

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

void classify_stacks(Process& process, const FrameClassifier& frames, const Evidence& evidence) {
  const auto classify = [&](Stack& stack) { frames.classify(stack, evidence.environment); };
  for (Thread& thread : process.threads) classify(thread.frames);
  for (MemorySite& site : process.host_sites) classify(site.stack);
  for (HostAllocation& each : process.host_allocations) classify(each.stack);
  for (ProfilerCall& call : process.profiler_calls) classify(call.stack);
  for (DeviceMemory& device : process.devices) {
    for (MemorySite& site : device.sites) classify(site.stack);
  }
}

}  // namespace

Judge::Judge(const RuleBook& book) : book_(&book), frames_(book.frame_kinds), sandbox_(book) {
  for (const Rule& rule : book.rules) {
    if (!rule.place.built_in) sandbox_.compile(rule);
  }
}

std::vector<std::string> Judge::render(const std::vector<Remark>& remarks) {
  std::vector<std::string> texts;
  for (const Remark& remark : remarks) {
    if (sandbox_.holds(remark.when)) add_if_new(texts, sandbox_.render(remark.text));
  }
  return texts;
}

Diagnosis Judge::explain(const Rule& rule, const Evidence& evidence, std::size_t event) {
  const Event& subject = evidence.events[event];
  Diagnosis diagnosis{.cause = rule.cause,
                      .rule = rule.id,
                      .confidence = rule.certain_when && sandbox_.holds(rule.certain_when)
                                        ? Confidence::certain
                                        : rule.confidence,
                      .retry = rule.retry,
                      .summary = rule.summary ? sandbox_.render(*rule.summary) : "",
                      .evidence = subject.quotes,
                      .fixes = render(rule.fixes),
                      .in_flight = sandbox_.render({"{in_flight}", rule.place}),
                      .stack = subject.stack,
                      .origin = subject.origin};
  for (const Snippet& cite : rule.cites) {
    for (const std::size_t cited : sandbox_.events(cite)) {
      const Event& other = evidence.events[cited];
      if (!other.quotes.empty()) add_if_new(diagnosis.evidence, other.quotes.front());
      if (diagnosis.stack.empty()) diagnosis.stack = other.stack;
      // A line of output does not say which process printed it.
      if (other.recorded && other.origin.pid && !diagnosis.origin.pid)
        diagnosis.origin = other.origin;
    }
  }
  for (std::string& text : render(rule.evidence)) diagnosis.evidence.push_back({std::move(text)});
  for (const std::size_t caller : sandbox_.events({"caller", rule.place})) {
    std::ranges::copy_if(evidence.events[caller].stack, std::back_inserter(diagnosis.stack),
                         [](const Frame& frame) { return frame.python; });
    diagnosis.evidence.push_back(
        {"The failure was on an internal thread of the framework. The Python frames are from the "
         "thread that gave it the work."});
  }
  return diagnosis;
}

Finding Judge::finding_of(const Rule& rule, const Evidence& evidence, std::size_t event) {
  static const std::map<std::string, Standing> standings{{"", Standing::own},
                                                         {"waiting", Standing::waiting},
                                                         {"saw-peer-go", Standing::saw_peer_go},
                                                         {"told-to-stop", Standing::told_to_stop},
                                                         {"silent", Standing::silent}};
  const std::string name = sandbox_.render({"{standing}", rule.place});
  const auto standing = standings.find(name);
  if (standing == standings.end()) throw RuleError(rule.place, "unknown standing '" + name + "'");
  return {.rule = &rule,
          .event = event,
          .diagnosis = explain(rule, evidence, event),
          .standing = standing->second,
          .story = sandbox_.render({"{story}", rule.place})};
}

std::vector<Finding> Judge::find(Evidence& evidence, bool strict, Rules rules) {
  for (Event& event : evidence.events) frames_.classify(event.stack, evidence.environment);
  sandbox_.load(evidence);
  std::vector<Finding> findings;
  for (std::size_t event = 0; event < evidence.events.size(); ++event) {
    for (const Rule& rule : book_->rules) {
      if (rules == Rules::built_in && !rule.place.built_in) continue;
      if (std::ranges::find(rule.events, evidence.events[event].kind) == rule.events.end())
        continue;
      try {
        sandbox_.enter(event, rule.lets);
        if (!sandbox_.holds(rule.when)) continue;
        findings.push_back(finding_of(rule, evidence, event));
        break;
      } catch (const RuleError& error) {
        if (strict || !error.in_built_in_rule()) throw;
        add_if_new(evidence.notes, std::string("A rule failed and was left out: ") + error.what());
      }
    }
  }
  return without_explained_exceptions(findings, evidence);
}

std::vector<Suspect> Judge::suspects(const Finding& finding) {
  std::vector<Suspect> result;
  sandbox_.enter(finding.event, {}, {{"cause", finding.diagnosis.cause}});
  for (const SuspectRule& suspect : book_->suspects) {
    if (std::ranges::find(result, suspect.name, &Suspect::name) != result.end()) continue;
    for (std::string& why : render({suspect.why})) result.push_back({suspect.name, std::move(why)});
  }
  return result;
}

// A user's rule changes a failure's cause, but not its signature.
std::string Judge::signature(const Finding& verdict, const std::vector<Finding>& findings,
                             Evidence& evidence) {
  if (!verdict.rule->place.built_in) {
    const std::vector<Finding> plain = find(evidence, false, Rules::built_in);
    if (const std::vector<Finding> failures = rank_failures(plain, evidence); !failures.empty())
      return signature_of(observed_failure(failures.front(), plain, evidence, *book_, sandbox_));
  }
  return signature_of(observed_failure(verdict, findings, evidence, *book_, sandbox_));
}

Report Judge::report(Evidence evidence) {
  RanksCompared compared = compare_ranks(evidence, frames_);
  Narrowing parts = narrow_to_first_part(*this, evidence);
  const std::vector<std::string> attempts = notes_on_earlier_attempts(*this, evidence);
  add_hang_events(std::move(compared.events), evidence);
  std::vector<Finding> findings = find(evidence);
  demote_bystanders(findings, evidence, parts.stops_follow);
  const std::vector<Finding> failures =
      evidence.failed == false ? std::vector<Finding>() : rank_failures(findings, evidence);

  Report report{.failed = evidence.failed.value_or(!failures.empty()),
                .processes = std::move(evidence.processes),
                .host_memory = std::move(evidence.host_memory),
                .folder = evidence.folder};
  for (Process& process : report.processes) classify_stacks(process, frames_, evidence);
  for (const Finding& failure : failures) report.diagnoses.push_back(failure.diagnosis);
  if (!failures.empty()) {
    const Event& first = evidence.events[failures.front().event];
    report.signature = signature(failures.front(), findings, evidence);
    report.first_failure = first_to_fail(failures.front(), findings, evidence);
    report.suspects = suspects(failures.front());
    // One supervisor's command is not the whole job.
    if (evidence.parts.empty())
      report.prove_it = proving_command(*book_, sandbox_, evidence, report);
    add_failing_thread(first, failures.front().diagnosis.stack, report.processes);
  }
  std::vector<RankStory> stories =
      evidence.parts.empty() ? stories_of(findings, evidence) : std::move(parts.stories);
  if (failures.empty() || is_about_standing_still(failures.front().diagnosis.cause)) {
    report.stack_tree = std::move(compared.tree);
    if (!failures.empty()) retell(std::move(compared.stories), stories);
  }
  report.ranks = group_ranks(std::move(stories), evidence.roster, report,
                             failures.empty() ? Standing::own : failures.front().standing);
  std::ranges::copy(attempts, std::back_inserter(report.notes));
  add_notes(findings, report.notes);
  for (const std::string& note : evidence.notes) add_if_new(report.notes, note);
  report.metadata = metadata_of(evidence, report);
  mask_secrets(report);
  return report;
}

}  // namespace cutriage::analyzer
