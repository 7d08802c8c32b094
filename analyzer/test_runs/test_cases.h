// Splits a job's evidence among the tests that it ran.
#pragma once

#include <string>
#include <vector>

#include "analyzer/model/evidence.h"
#include "analyzer/test_runs/other_failures.h"

namespace cutriage::analyzer {

struct TestCase {
  std::string name;
  std::string worker;  // empty unless it may have shared a process with other tests
  Evidence evidence;
};

struct TestCases {
  std::vector<TestCase> failed;
  std::vector<OtherFailure> others;
  bool was_cut_short = false;  // the job ended in the middle of its tests
  bool has_odd_exit = false;   // with a code that failed tests do not explain
  std::string running;         // the test that it ended in, if that is known
};

// Leaves in `job` only what no test accounts for. The events of tests that passed are dropped: such
// a test may crash a child or run out of memory on purpose.
TestCases take_test_cases(Evidence& job);

}  // namespace cutriage::analyzer
