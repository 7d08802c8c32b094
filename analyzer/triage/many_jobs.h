// Finds the jobs in files, folders and archives, and diagnoses each by itself.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "analyzer/inputs/inputs.h"
#include "analyzer/triage/triage.h"

namespace cutriage::analyzer {

struct TriageOptions {
  InputOptions input;
  unsigned threads = 1;
  std::vector<std::string> ignored;  // files that a folder may hold, such as the reports to come
  // The total grows as archives are opened.
  std::function<void(std::size_t done, std::size_t total)> on_progress;
};

// Throws for a path that does not exist, and for a mistake in a user's rule. What cannot be read is
// among the errors of the result.
Triage triage_jobs(const std::vector<std::string>& paths, const RuleBook& book,
                   const TriageOptions& options);

}  // namespace cutriage::analyzer
