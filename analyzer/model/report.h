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
  StackTree stack_tree;          // at a hang, a SIGTERM or a dump
  std::vector<RankGroup> ranks;  // the first failure's group first; empty for one rank
  std::string details;           // the HTML report in that folder, if there is one
};

}  // namespace cutriage::analyzer
