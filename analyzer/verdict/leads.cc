#include "analyzer/verdict/leads.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "lib/recording/writer/environment.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

Lead::Ground ground_of(const ExperimentRule& rule, const std::string& cause,
                       const std::vector<Suspect>& suspects) {
  if (rule.change && rule.change->with_nan_probe) return Lead::Ground::diagnosed;
  if (rule.locates) return Lead::Ground::locating;
  if (is_found(rule.proves, cause)) return Lead::Ground::diagnosed;
  if (std::ranges::find(suspects, rule.suspect, &Suspect::name) != suspects.end())
    return Lead::Ground::suspected;
  return rule.change && rule.change->without_injector ? Lead::Ground::routine
                                                      : Lead::Ground::present;
}

// A log gives its command as text for a shell, if it gives one.
Invocation invocation_of(Sandbox& sandbox, const Evidence& evidence, const Report& report) {
  if (!evidence.facts.contains("command")) {
    if (!evidence.command.empty()) return {evidence.command, evidence.environment};
    // Without a supervisor, the first process is the nearest to its command.
    const auto is_recorded = [](const Process& each) { return !each.command.empty(); };
    const auto process = std::ranges::find_if(report.processes, is_recorded);
    if (process != report.processes.end()) return {process->command, evidence.environment};
  }
  try {
    Invocation stated = parse_invocation(sandbox.render({"{job_command}"}));
    Words words{"env"};
    for (const auto& [name, value] : stated.environment)
      words.push_back(fmt::format("{}={}", name, value));
    if (words.size() > 1) stated.words.insert(stated.words.begin(), words.begin(), words.end());
    return {stated.words, evidence.environment};
  } catch (const std::invalid_argument&) {
    return {};  // a line that was cut short
  }
}

}  // namespace

void enter_job(Sandbox& sandbox, const Evidence& evidence, const std::string& cause) {
  sandbox.enter(evidence.events.size() - 1, {}, {{"cause", cause}});
}

std::optional<Lead> follow(const ExperimentRule& rule, Sandbox& sandbox,
                           const Invocation& invocation, const std::string& cause) {
  const bool bears_on_cause = cause.empty() || rule.causes.empty() ||
                              is_found(rule.causes, cause) || is_found(rule.proves, cause);
  if (!bears_on_cause || !sandbox.holds(rule.when)) return std::nullopt;
  Lead lead{.rule = &rule, .variant = invocation};
  if (!rule.change) {
    lead.text = sandbox.render(rule.by_hand.value_or(Snippet()));
    return lead;
  }
  lead.change = *rule.change;
  for (auto& [name, value] : lead.change.set) value = sandbox.render({value, rule.place});
  for (Rewrite& each : lead.change.rewrite) each.with = sandbox.render({each.with, rule.place});
  lead.text = join(apply_change(lead.change, lead.variant), ", ");
  if (lead.text.empty() || lead.variant.words.empty()) return std::nullopt;
  if (rule.summary) lead.summary = sandbox.render(*rule.summary);
  return lead;
}

Leads find_leads(const RuleBook& book, Sandbox& sandbox, const Invocation& invocation,
                 const std::string& cause, const std::vector<Suspect>& suspects) {
  Leads leads;
  for (const auto& rule : book.experiments) {
    std::optional<Lead> lead = follow(*rule, sandbox, invocation, cause);
    if (!lead) continue;
    lead->ground = ground_of(*rule, cause, suspects);
    if (!rule->change) {
      leads.untested.push_back({rule->suspect, lead->text});
    } else if (std::ranges::find(leads.runnable, lead->variant, &Lead::variant) ==
               leads.runnable.end()) {
      leads.runnable.push_back(std::move(*lead));
    }
  }
  std::ranges::stable_sort(leads.runnable, {}, &Lead::ground);

  for (const Suspect& suspect : suspects) {
    leads.untested.push_back(
        {suspect.name,
         "No option or variable is known that turns it off. Name such a change with --try."});
  }
  std::set<std::string> covered;
  for (const Lead& lead : leads.runnable) covered.insert(lead.rule->suspect);
  for (UntestedSuspect& each : std::exchange(leads.untested, {})) {
    if (covered.insert(each.suspect).second) leads.untested.push_back(std::move(each));
  }
  return leads;
}

Words proving_command(const RuleBook& book, Sandbox& sandbox, const Evidence& evidence,
                      const Report& report) {
  if (report.diagnoses.empty() || evidence.events.empty()) return {};
  // Running a Jupyter kernel's command again would run none of its cells.
  if (std::ranges::count(evidence.events, "notebook", &Event::kind) != 0) return {};
  const std::string& cause = report.diagnoses.front().cause;
  enter_job(sandbox, evidence, cause);
  Invocation invocation = invocation_of(sandbox, evidence, report);
  if (invocation.words.empty()) return {};

  const auto would_tell = [&](const auto& rule) {
    const Lead::Ground ground = ground_of(*rule, cause, report.suspects);
    if (!rule->change || ground == Lead::Ground::routine) return false;
    try {
      return follow(*rule, sandbox, invocation, cause).has_value();
    } catch (const RuleError&) {
      return false;  // `rules check` and `confirm` report the error; the diagnosis still stands
    }
  };
  if (std::ranges::none_of(book.experiments, would_tell)) return {};
  Words words = split_copy(sandbox.render({"cutriage confirm {confirm_options} --"}), " ");
  std::erase(words, "");
  words.insert(words.end(), invocation.words.begin(), invocation.words.end());
  return words;
}

Evidence evidence_of(const Invocation& invocation) {
  Evidence evidence;
  evidence.events.push_back(
      {.kind = "job", .fields = {{"command", join(invocation.words, " ")}}, .recorded = true});
  add_environment(invocation, evidence);
  return evidence;
}

void add_environment(const Invocation& invocation, Evidence& evidence) {
  for (const std::string& word : invocation.words) {
    if (is_assignment(word) && recording::may_record(word))
      evidence.environment.emplace(word.substr(0, word.find('=')), word.substr(word.find('=') + 1));
  }
  for (const auto& [name, value] : invocation.environment) {
    if (recording::may_record(name + "=")) evidence.environment.emplace(name, value);
  }
}

}  // namespace cutriage::analyzer
