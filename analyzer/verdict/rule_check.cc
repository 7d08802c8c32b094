#include "analyzer/verdict/rule_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "analyzer/logs/log_reader.h"
#include "analyzer/model/facts.h"
#include "analyzer/verdict/judge.h"
#include "analyzer/verdict/leads.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

class Checker {
 public:
  explicit Checker(const RuleBook& book) : book_(&book), formats_(book), judge_(book) {}

  CheckResult run() {
    judge_.sandbox().compile_definitions();
    for (const Rule& rule : book_->rules) check(rule);
    for (const Message& message : book_->messages) {
      try_examples(message.id, message.examples, [&](const Evidence& evidence, auto& /*findings*/) {
        return std::ranges::find(evidence.events, message.event, &Event::kind) !=
               evidence.events.end();
      });
    }
    for (const auto& experiment : book_->experiments) check(*experiment);
    for (const Snippet* pattern : formats_.unused_patterns()) {
      complain(pattern->place, "no example matches this pattern");
    }
    return result_;
  }

 private:
  using Test = std::function<bool(const Evidence&, const std::vector<Finding>&)>;

  void complain(const Place& place, const std::string& problem) {
    result_.problems.emplace_back(RuleError(place, problem).what());
  }

  void check(const Rule& rule) {
    try {
      judge_.sandbox().compile(rule);
    } catch (const RuleError& error) {
      result_.problems.emplace_back(error.what());
      return;
    }
    if (rule.examples.match.empty() || rule.examples.no_match.empty()) {
      complain(rule.place, fmt::format("{} needs examples under both match and no_match", rule.id));
    }
    try_examples(rule.id, rule.examples, [&](const Evidence& /*evidence*/, const auto& findings) {
      return std::ranges::find(findings, &rule, &Finding::rule) != findings.end();
    });
  }

  void check(const ExperimentRule& rule) {
    if (rule.change && std::ranges::none_of(rule.examples, [](const ExperimentExample& example) {
          return example.becomes.has_value();
        })) {
      complain(rule.place, fmt::format("{} needs an example under match", rule.id));
    }
    for (const ExperimentExample& example : rule.examples) {
      ++result_.examples;
      try {
        try_example(rule, example);
      } catch (const std::exception& error) {
        complain(example.place, error.what());
      }
    }
  }

  void try_example(const ExperimentRule& rule, const ExperimentExample& example) {
    Evidence evidence = evidence_of(example.command);
    read_log_text(example.log, "example", formats_, evidence);
    judge_.find(evidence, {.is_strict = true});
    enter_job(judge_.sandbox(), evidence, example.cause);
    judge_.sandbox().holds(rule.still_there);
    const std::optional<Lead> lead = follow(rule, judge_.sandbox(), example.command, example.cause);
    if (!lead) {
      if (example.becomes) complain(example.place, rule.id + " does not apply to this example");
    } else if (!example.becomes) {
      complain(example.place, rule.id + " applies to this example, and must not");
    } else if (lead->variant.words != example.becomes->words ||
               lead->variant.environment != example.becomes->environment) {
      std::string line;
      for (const auto& [name, value] : lead->variant.environment)
        line += fmt::format("{}={} ", name, value);
      complain(example.place, fmt::format("{} turns this example into: {}{}", rule.id, line,
                                          join(lead->variant.words)));
    }
  }

  void check_verdict(const Example& example, const Evidence& evidence) {
    const Report report = judge_.report(evidence);
    const Diagnosis best =
        report.diagnoses.empty() ? Diagnosis{.cause = "none"} : report.diagnoses.front();
    if (!example.verdict.empty() && best.cause != example.verdict)
      complain(example.place,
               fmt::format("the verdict is {}, not {}", best.cause, example.verdict));
    std::string text = best.summary;
    for (const Quote& quote : best.evidence) text += " | " + quote.text;
    for (const std::string& fix : best.fixes) text += " | " + fix;
    for (const std::string& part : example.says) {
      if (!contains(text, part))
        complain(example.place, fmt::format("the verdict does not say '{}': {}", part, text));
    }
  }

  void try_examples(const std::string& id, const Examples& examples, const Test& matches) {
    for (const Example& example : examples.match) try_example(id, example, true, matches);
    for (const Example& example : examples.no_match) try_example(id, example, false, matches);
  }

  void try_example(const std::string& id, const Example& example, bool expected,
                   const Test& matches) {
    ++result_.examples;
    try {
      Evidence evidence{.events = example.events, .facts = parse_facts(example.facts)};
      read_log_text(example.log, "example", formats_, evidence);
      if (!example.verdict.empty() || !example.says.empty()) check_verdict(example, evidence);
      const std::vector<Finding> findings = judge_.find(evidence, {.is_strict = true});
      if (matches(evidence, findings) == expected) return;
      std::vector<std::string> others;
      others.reserve(findings.size());
      for (const Finding& finding : findings) others.push_back(finding.rule->id);
      complain(example.place, expected
                                  ? fmt::format("{} does not match this example (matching: [{}])",
                                                id, join(others, ", "))
                                  : fmt::format("{} matches this example, and must not", id));
    } catch (const std::exception& error) {
      complain(example.place, error.what());
    }
  }

  const RuleBook* book_;
  LogFormats formats_;
  Judge judge_;
  CheckResult result_;
};

}  // namespace

CheckResult check_rules(const RuleBook& book) { return Checker(book).run(); }

}  // namespace cutriage::analyzer
