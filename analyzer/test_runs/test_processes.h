// Finds which test started a recorded process.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

class TestProcesses {
 public:
  // `tests` must outlive this object.
  TestProcesses(const Evidence& job, const std::vector<TestResult>& tests);

  // By the process's command line. Null if no test fits, or if several do.
  [[nodiscard]] const TestResult* ctest_test_of(const Event& event) const;
  // By PYTEST_CURRENT_TEST, without folders. Empty if there is none.
  [[nodiscard]] std::string pytest_test_of(const Event& event) const;

 private:
  std::map<std::optional<int>, const TestResult*> ctest_;
  std::map<std::optional<int>, std::string> pytest_;
};

}  // namespace cutriage::analyzer
