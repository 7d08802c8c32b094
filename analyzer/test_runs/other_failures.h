// What went wrong in a job besides its failed tests. Without these, a test that is known to fail
// would hide them.
#pragma once

#include <string>
#include <vector>

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

struct OtherFailure {
  std::string kind;  // of analyzer/logs/test_logs/remarks.h, or another that rules/tests.yaml has
  Quote quote;
  std::string key;  // what tells it from others of its kind
  // A diagnosis of the job itself says the same, and better.
  bool is_only_a_sign = false;
};

// Takes the remarks out of `tests`, and out of their parts.
std::vector<TestResult> take_remarks(std::vector<TestResult>& tests);

// The job's ending whose exit code the runners of `tests` do not give, or else null.
const Event* odd_exit(const Evidence& job, const std::vector<TestResult>& tests,
                      const std::vector<TestResult>& remarks);

std::vector<OtherFailure> other_failures(const Evidence& job, const std::vector<TestResult>& tests,
                                         const std::vector<TestResult>& remarks);

// Whether tests print to the job's stderr as they run. CTest keeps all that they print, and so does
// pytest unless it is told not to.
bool shares_stderr(const std::vector<TestResult>& tests, const std::vector<std::string>& command);

}  // namespace cutriage::analyzer
