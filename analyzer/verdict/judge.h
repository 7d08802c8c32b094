// Makes the report of a job from its evidence: splits it into runs, and judges each.
#pragma once

#include <vector>

#include "analyzer/model/report.h"
#include "analyzer/verdict/run_verdict.h"

namespace cutriage::analyzer {

class Judge {
 public:
  // Throws RuleError for a mistake in a user's rule.
  explicit Judge(const RuleBook& book, bool explains = false)
      : book_(&book), matcher_(book), explains_(explains) {}

  Report report(Evidence evidence);

  // The findings of all runs together. Leaves `evidence` in the sandbox, so it must outlive them.
  std::vector<Finding> find(Evidence& evidence, MatchOptions options = {});

  Sandbox& sandbox() { return matcher_.sandbox(); }
  [[nodiscard]] const RuleBook& book() const { return *book_; }

 private:
  std::string signature(const RunVerdict& verdict, const Evidence& run);
  void add_run(const RunVerdict& verdict, const Evidence& run, Report& report);
  void add_earlier_runs(Evidence& job, Report& report);
  void add_verdict(const RunVerdict& verdict, const Evidence& run, Report& report);

  const RuleBook* book_;
  Matcher matcher_;
  bool explains_;
};

}  // namespace cutriage::analyzer
