// Which experiments bear on a failure, and what each would change.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/report.h"
#include "analyzer/rulebook/experiment_rule.h"
#include "analyzer/verdict/sandbox.h"

namespace cutriage::analyzer {

struct Lead {
  // Likeliest first.
  enum class Ground : std::uint8_t { diagnosed, suspected, present, routine, locating };

  const ExperimentRule* rule = nullptr;
  Ground ground = Ground::present;
  Change change;       // with its templates filled in
  Invocation variant;  // the command after that change
  std::string text;    // what it changes, or else how to test the suspect by hand
  std::string summary;
};

// Makes the sandbox evaluate expressions for the whole job. The sandbox holds `evidence`.
void enter_job(Sandbox& sandbox, const Evidence& evidence, const std::string& cause);

// These two come after enter_job. An empty `cause` stands for a failure that is not known yet.
// None if the experiment does not apply, or would change nothing.
std::optional<Lead> follow(const ExperimentRule& rule, Sandbox& sandbox,
                           const Invocation& invocation, const std::string& cause);

struct Leads {
  std::vector<Lead> runnable;  // likeliest first
  std::vector<UntestedSuspect> untested;
};
Leads find_leads(const RuleBook& book, Sandbox& sandbox, const Invocation& invocation,
                 const std::string& cause, const std::vector<Suspect>& suspects);

// For Report::prove_it. The sandbox holds `evidence`.
Words proving_command(const RuleBook& book, Sandbox& sandbox, const Evidence& evidence,
                      const Report& report);

// The evidence of a job that has not run yet.
Evidence evidence_of(const Invocation& invocation);

// Adds the variables that a recording would have, for a job in which no process was recorded.
void add_environment(const Invocation& invocation, Evidence& evidence);

}  // namespace cutriage::analyzer
