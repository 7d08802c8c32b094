// A failed test while its evidence is being gathered.
#pragma once

#include <string>
#include <vector>

#include "analyzer/test_runs/test_cases.h"

namespace cutriage::analyzer {

struct Claim {
  const TestResult* test;
  std::string name;
  std::string worker;
  std::string stop;
  bool is_unfinished = false;
  std::vector<Event> recorded;
  // Those of the test that it is a part of, if it is unfinished and has none of its own.
  const std::vector<Event>* outer_events = nullptr;
};

// Adds what `job` knows of the machine and of the test's processes, and how the test ended.
TestCase case_of(Claim claim, const Evidence& job);

}  // namespace cutriage::analyzer
