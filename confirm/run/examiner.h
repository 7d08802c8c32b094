// Diagnoses the recordings of runs, and finds the experiments that they call for.
#pragma once

#include <filesystem>
#include <string_view>

#include "analyzer/logs/log_formats.h"
#include "analyzer/verdict/judge.h"
#include "confirm/plan/plan.h"
#include "confirm/run/run.h"

namespace cutriage::confirm {

class Examiner {
 public:
  // Throws RuleError for a mistake in a user's rule.
  explicit Examiner(const analyzer::RuleBook& book) : book_(&book), formats_(book), judge_(book) {}

  [[nodiscard]] const analyzer::RuleBook& book() const { return *book_; }
  analyzer::LogFormats& formats() { return formats_; }

  analyzer::Report report(const std::filesystem::path& recording);

  // Fills in how the run failed. `arm` is none for the baseline.
  void describe(const std::filesystem::path& recording, std::string_view errors, const Arm* arm,
                const analyzer::Invocation& variant, Run& run);

  // For the failure in a recording of the command. Without one, for any failure.
  Plan plan(const analyzer::Invocation& invocation, const std::vector<std::string>& tries,
            const std::optional<std::filesystem::path>& recording);

 private:
  analyzer::Evidence read(const std::filesystem::path& recording);
  Failure failure_in(analyzer::Evidence& evidence, const analyzer::Report& report,
                     std::string_view errors);
  bool is_still_there(const Arm& arm, const analyzer::Evidence& evidence);

  const analyzer::RuleBook* book_;
  analyzer::LogFormats formats_;
  analyzer::Judge judge_;
};

std::string last_line(std::string_view text);

}  // namespace cutriage::confirm
