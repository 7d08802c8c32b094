// The outcome of an analysis, which the text, Markdown, HTML and JSON reports show.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/confidence.h"
#include "analyzer/model/evidence.h"
#include "analyzer/model/experiment.h"
#include "analyzer/model/rank_groups.h"
#include "analyzer/model/stack_tree.h"

namespace cutriage::analyzer {

struct Diagnosis {
  std::string cause;
  std::string rule;
  Confidence confidence = Confidence::possible;
  bool retry = false;
  std::string summary;
  std::vector<Quote> evidence;  // a quote with no source is a rule's own reasoning
  std::vector<std::string> fixes;
  std::string in_flight;  // the CUDA call, if any
  Stack stack;
  Origin origin;
  // Where a job ran tests, each that failed has one diagnosis, with a signature of its own.
  std::string test;
  std::string signature;
  bool is_sticky = false;   // every later CUDA call of its process fails
  bool is_obvious = false;  // it adds nothing to what the job's user has just seen or done
};

// One run of the input: a restart, a run appended to a log, a sweep's child or a notebook's cell.
struct RunOutcome {
  std::optional<Diagnosis> failure;  // with its signature
  std::string command;
  Quote place;  // the failure's line, or else the run's first known line
};

// Errors of one kind that did not make the job fail.
struct Survived {
  std::string cause;
  std::string summary;  // of the first, as is `place`
  std::uint64_t count = 0;
  Quote place;
  // The stop on which the job left early with 0, or a hang that it had not got over by then.
  bool at_ending = false;
};

// Trouble that the user should hear of even if the job goes on, or exits with 0.
struct Alarm {
  std::string kind;  // crash, oom, nan or stop
  std::string cause;
  std::string summary;
  bool was_got_past = false;  // an OOM or a NaN that good work followed
};

// Where the last run was. What is not known is empty.
struct Progress {
  std::optional<double> step;
  std::optional<double> total_steps;
  std::optional<double> epoch;
  std::optional<double> loss;
  std::optional<double> elapsed_seconds;
  std::string checkpoint;
  std::optional<bool> finished;
};

// One event, and what the rules and the verdict made of it.
struct ExplainedEvent {
  std::size_t run = 0;  // from 1, as in Report::history
  std::string kind;
  std::string basis;  // recorded, raised, logged or quoted
  Quote quote;
  std::vector<std::string> unmet_rules;  // tried first, and their conditions were false
  std::string rule;
  std::string outcome;
};

struct Suspect {
  std::string name;
  std::string why;
};

struct Report {
  bool failed = false;
  std::string signature;
  Origin first_failure;
  std::vector<Diagnosis> diagnoses;  // best first
  std::vector<Suspect> suspects;
  std::vector<RunOutcome> history;  // oldest first; `diagnoses` is about the last
  std::vector<Survived> survived;
  std::vector<Alarm> alarms;  // of all runs
  Progress progress;
  bool end_was_seen = false;
  std::vector<ExplainedEvent> explanation;  // only on request
  // The words of the cutriage confirm command that would test the diagnosis, if one would.
  std::vector<std::string> prove_it;
  // Both only from cutriage confirm.
  std::vector<Experiment> experiments;
  std::optional<Confirmation> confirmation;
  std::vector<std::string> notes;
  std::vector<Process> processes;
  HostMemory host_memory;
  Metadata metadata;
  std::string folder;
  StackTree stack_tree;            // at a hang, a SIGTERM or a dump
  std::vector<RankGroup> ranks;    // the first failure's group first; empty for one rank
  std::vector<int> odd_ranks;      // that stopped or failed by themselves; ascending
  std::vector<int> suspect_ranks;  // other ranks that the evidence neither blames nor clears
  std::vector<WaitLink> waits;     // nearest to the odd ranks first
  std::string details;             // the HTML report in that folder, if there is one
};

}  // namespace cutriage::analyzer
