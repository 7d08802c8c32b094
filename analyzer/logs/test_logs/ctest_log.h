// What CTest prints, and its LastTest.log, which also has each test's command and output.
#pragma once

#include <map>

#include "analyzer/logs/test_logs/test_output.h"

namespace cutriage::analyzer {

class CTestLog {
 public:
  explicit CTestLog(FoundTests& found) : found_(&found) {}

  // False if the line is not part of a run.
  bool read(const RawLine& line);
  void finish();

 private:
  struct Entry {
    TestResult test;
    TestOutput output;
  };
  enum class Part : std::uint8_t { none, run, list, record, recorded_output };

  bool begins(const RawLine& line);
  Entry& entry(int number, const std::string& name, const RawLine& line);
  void read_run(const RawLine& line);
  bool read_list(const RawLine& line);
  void read_record(const RawLine& line);

  FoundTests* found_;
  Part part_ = Part::none;
  std::size_t prefix_ = 0;
  std::uint64_t first_line_ = 0;
  std::uint64_t last_line_ = 0;   // the last that CTest itself printed
  std::map<int, Entry> entries_;  // by CTest's numbers
  Entry* current_ = nullptr;      // the test whose output is being read
};

// Sets the events of a failed test, or its parts if it ran pytest or GoogleTest.
void read_ctest_output(const FoundTests& found, const TestOutput& output, TestResult& test);

}  // namespace cutriage::analyzer
