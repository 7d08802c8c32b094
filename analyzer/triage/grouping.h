// Sorts the failures of jobs into groups. The result does not depend on the order of the jobs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analyzer/triage/triage.h"

namespace cutriage::analyzer {

class Grouping {
 public:
  void add(const std::string& job, std::vector<Diagnosis> failures);
  Triage take();

 private:
  struct Occurrence {
    std::size_t job;
    std::string test;
    bool retry;
  };
  // The failures of one signature and one cause.
  struct Alike {
    std::vector<Occurrence> occurrences;
    Diagnosis example;
    std::size_t example_job = 0;
  };

  [[nodiscard]] std::vector<bool> copies() const;
  [[nodiscard]] Group group_of(const std::map<std::string, Alike>& causes,
                               const std::vector<bool>& is_copy) const;

  std::vector<std::string> jobs_;
  std::vector<bool> has_failed_;
  std::map<std::string, std::map<std::string, Alike>> by_signature_;
};

}  // namespace cutriage::analyzer
