// What `run` tells the controller that started it: the summary file, and the code for a retry.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "cli/commands.h"

namespace cutriage::analyzer {
struct Report;
}
namespace cutriage::recording {
struct RunSummary;
}

namespace cutriage::cli {

// The part of a report that a controller gets, as short JSON.
std::string verdict_of(analyzer::Report report, bool anonymize);

// A file that cannot be written costs one line, and nothing else.
class Outcome {
 public:
  explicit Outcome(const Options& options);

  [[nodiscard]] bool is_wanted() const { return verdict_ != nullptr; }

  // For the very start, so that no way of ending leaves an earlier run's summary.
  void disown_earlier_summary();
  // Until the end, the file says where the recording is. That is all there is after a kill that
  // takes cutriage too.
  void begin(const std::filesystem::path& folder);
  // For the child that makes the report.
  void take_verdict(std::string_view verdict) const;
  // A launcher's SIGTERM may come before there is a verdict.
  void note_ending(const recording::RunSummary& run, const std::filesystem::path& folder);
  // Returns the exit code to use in place of the job's ending, if any.
  std::optional<int> end(const recording::RunSummary& run, const std::filesystem::path& folder);
  void end_unstarted(const std::string& why, int exit_code);
  // Leaves alone a file that holds anything but a summary, since its name may be the mistake.
  void end_for_bad_usage(const std::string& why, int exit_code);

 private:
  [[nodiscard]] std::string shown(const std::string& text) const;
  void write(const std::string& text, bool is_final);

  std::string file_;
  std::optional<int> retry_code_;
  bool anonymize_;
  bool has_complained_ = false;
  std::shared_ptr<char> verdict_;  // in memory that children share
};

}  // namespace cutriage::cli
