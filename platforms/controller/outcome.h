// What `run` tells the controller that started it: the summary file, the code for a retry, and
// the command of --on-failure.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace cutriage::analyzer {
struct Report;
}
namespace cutriage::recording {
struct RunSummary;
}

namespace cutriage::controller {

struct Options {
  std::string summary_file;  // "-" for stderr
  std::optional<int> retry_exit_code;
  std::string on_failure;
};

// The part of a report that a controller gets, as short JSON.
std::string verdict_of(analyzer::Report report, bool anonymize);

// If the summary file cannot be written, one line on stderr says so and the job is not affected.
class Outcome {
 public:
  Outcome(const Options& options, bool anonymize);

  [[nodiscard]] bool is_wanted() const { return verdict_ != nullptr; }

  // For the very start, so that no way of ending leaves an earlier run's summary.
  void disown_earlier_summary();
  // Until the end, the file says where the recording is. Nothing more is written if cutriage
  // is killed together with the job.
  void begin(const std::filesystem::path& folder);
  // Called in the child process that makes the report.
  void take_verdict(std::string_view verdict) const;
  // Writes the exit status at once, since a launcher's SIGTERM may come before the verdict.
  void note_ending(const recording::RunSummary& run, const std::filesystem::path& folder);
  // Returns the exit code to use in place of the job's ending, if any.
  std::optional<int> end(const recording::RunSummary& run, const std::filesystem::path& folder);
  void end_unstarted(const std::string& why, int exit_code);
  // Leaves alone a file that holds anything but a summary, since its name may be the mistake.
  void end_for_bad_usage(const std::string& why, int exit_code);

 private:
  [[nodiscard]] bool has_listener() const {
    return !file_.empty() || retry_code_ || !hook_.empty();
  }
  [[nodiscard]] std::string shown(const std::string& text) const;
  void write(const std::string& text, bool is_final);

  std::string file_;
  std::optional<int> retry_code_;
  std::string hook_;
  bool anonymize_;
  bool has_complained_ = false;
  std::shared_ptr<char> verdict_;  // in memory that children share
};

}  // namespace cutriage::controller
