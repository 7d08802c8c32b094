// cutriage confirm: reproduce a failure, and test its suspects by experiment.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/report.h"
#include "analyzer/rulebook/rule_book.h"
#include "supervisor/supervise.h"

namespace cutriage::confirm {

struct Request {
  supervisor::Job job;  // its run folder holds all the runs
  std::vector<std::string> tries;
  std::optional<int> max_runs;    // of this call
  std::optional<double> timeout;  // seconds, for each run
  bool dry_run = false;
};

// Tells of its progress on standard error. Ctrl-C ends it with the results so far.
analyzer::Report confirm(const Request& request, const analyzer::RuleBook& book);

}  // namespace cutriage::confirm
