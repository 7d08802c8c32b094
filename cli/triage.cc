#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "analyzer/reports/ci/group_text.h"
#include "analyzer/triage/known_file.h"
#include "analyzer/triage/many_jobs.h"
#include "cli/analysis.h"
#include "cli/commands.h"
#include "cli/progress_line.h"
#include "cli/triage_output.h"
#include "lib/os/child_process.h"
#include "lib/text/plain_text.h"
#include "lib/text/strings.h"

namespace cutriage::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_errors_said = 5;

unsigned usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores)
                                                          : sysconf(_SC_NPROCESSORS_ONLN);
}

// The main one first.
std::vector<Output> outputs_of(const Options& options) {
  std::vector<Output> outputs{options.output};
  for (const std::string& word : options.triage.also) {
    const std::size_t equals = word.find('=');
    const std::string format = word.substr(0, equals);
    const auto formats = {"text", "json", "markdown", "html", "junit", "sarif", "github"};
    if (equals == std::string::npos || equals + 1 == word.size() ||
        std::ranges::count(formats, format) == 0)
      throw std::invalid_argument("--also needs FORM=FILE, such as junit=report.xml, not '" + word +
                                  "'");
    outputs.push_back({format, word.substr(equals + 1)});
  }
  return outputs;
}

// Those of the outputs, and the file of known failures.
std::vector<std::string> written_files(const Options& options, const std::vector<Output>& outputs) {
  std::vector<std::string> files;
  if (!options.triage.known.empty()) files.push_back(options.triage.known);
  for (const Output& output : outputs) {
    if (output.file.empty() || output.file == "-") continue;
    std::error_code missing;
    const bool exists = fs::is_regular_file(output.file, missing);
    const auto is_same = [&](const std::string& path) {
      return exists && fs::equivalent(path, output.file, missing);
    };
    if (std::ranges::any_of(options.paths, is_same) || is_same(options.triage.known) ||
        fs::path(output.file).lexically_normal() ==
            fs::path(options.triage.known).lexically_normal()) {
      throw std::invalid_argument("the report would overwrite its input, " + output.file);
    }
    files.push_back(output.file);
  }
  return files;
}

analyzer::Triage read_jobs(const Options& options, std::vector<std::string> ignored) {
  try_rules(options);
  ProgressLine progress;
  return analyzer::triage_jobs(
      options.paths, load_rules(options),
      {.input = input_options(options),
       .threads = options.triage.threads != 0 ? options.triage.threads : usable_cores(),
       .ignored = std::move(ignored),
       .on_progress = [&](std::size_t done, std::size_t total) { progress.count(done, total); }});
}

}  // namespace

int triage(const Options& options) {
  const std::string& known_file = options.triage.known;
  const std::vector<Output> outputs = outputs_of(options);
  std::vector<std::string> ignored = written_files(options, outputs);
  std::error_code missing;
  const bool is_to_be_made = options.triage.update_known && !fs::exists(known_file, missing);
  // A mistake in it shows before a long read.
  const std::vector<analyzer::KnownFailure> known = known_file.empty() || is_to_be_made
                                                        ? std::vector<analyzer::KnownFailure>()
                                                        : analyzer::read_known_file(known_file);

  analyzer::Triage triage = read_jobs(options, std::move(ignored));
  if (triage.jobs == 0) {
    throw std::runtime_error(triage.errors.empty()
                                 ? options.paths.front() + " holds no log or recording"
                                 : triage.errors.front());
  }
  if (!known_file.empty()) analyzer::mark_known(triage, known);
  make_shareable(triage, options.output);
  if (options.triage.update_known) {
    const std::size_t added = analyzer::add_to_known_file(known_file, triage.groups);
    triage.notes.push_back("Added " + counted(added, "signature") + " to " + known_file + ".");
  }
  for (const Output& output : outputs) write_output(output, render(triage, output));
  for (std::size_t i = 0; i < std::min(triage.errors.size(), most_errors_said); ++i)
    os::say(printable(triage.errors[i]));
  if (analyzer::count_new(triage) != 0 && !options.triage.update_known) return 1;
  return triage.errors.empty() ? 0 : 2;
}

int should_retry(const Options& options) {
  const analyzer::Triage job = analyzer::triage_of_one_job(diagnose(options.paths, options));
  const bool can_help = analyzer::retry_can_help(job);
  const auto lasting = std::ranges::find(job.groups, false, &analyzer::Group::retry);
  const std::string answer = job.groups.empty() ? "no failure found, so nothing to retry"
                             : can_help ? "a retry can help: " + job.groups.front().example.cause
                                        : "a retry will not help: " + lasting->example.cause;
  write_output({}, "cutriage: " + printable(answer) + "\n");
  return can_help ? 0 : 1;
}

}  // namespace cutriage::cli
