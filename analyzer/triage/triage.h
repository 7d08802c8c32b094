// The failures of many jobs, as a list of distinct problems. Reports only render it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/report_texts.h"

namespace cutriage::analyzer {

// An entry of the user's file of known failures.
struct KnownFailure {
  std::string signature;
  std::string cause;
  std::string summary;
  std::string note;
  std::string link;
};

// The failures with one signature. A failure is a job, or one failed test of a job.
struct Group {
  std::string signature;
  std::size_t count = 0;
  bool retry = false;  // can help all of these failures
  std::vector<std::string> jobs;
  std::vector<std::string> tests;
  Diagnosis example;  // one with the commonest cause
  std::string example_job;
  std::optional<KnownFailure> known;
};

struct Triage {
  std::size_t jobs = 0;
  std::size_t failed_jobs = 0;
  std::vector<Group> groups;  // largest first
  bool has_known_file = false;
  std::vector<KnownFailure> no_longer_seen;
  std::vector<std::string> hosts;  // of all the jobs, whose folders may be named for them
  std::vector<std::string> notes;
  std::vector<std::string> errors;  // input that may hold a failure, and could not be read
};

// One diagnosis for each failure of the job, with its signature.
std::vector<Diagnosis> failures_of(const Report& report);

// The same, and then one for each earlier run that failed.
std::vector<Diagnosis> failures_of_all_runs(const Report& report);

// Whether something failed, and running it again unchanged can help all that did.
bool retry_can_help(const Triage& triage);

std::size_t count_new(const Triage& triage);

// With a group for each failure, alike or not.
Triage triage_of_one_job(const Report& report);

void mark_known(Triage& triage, const std::vector<KnownFailure>& known);

// All but ids, such as causes and signatures.
void for_each_text(Triage& triage, const TextVisitor& visit);

}  // namespace cutriage::analyzer
