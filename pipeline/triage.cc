#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "analyzer/triage/known_file.h"
#include "analyzer/triage/many_jobs.h"
#include "lib/os/child_process.h"
#include "lib/os/files.h"
#include "lib/text/plain_text.h"
#include "lib/text/strings.h"
#include "pipeline/analysis.h"
#include "pipeline/commands.h"
#include "pipeline/output.h"
#include "pipeline/progress_line.h"
#include "pipeline/triage_output.h"

namespace cutriage::pipeline {
namespace {

constexpr std::size_t most_errors_said = 5;

unsigned usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores)
                                                          : sysconf(_SC_NPROCESSORS_ONLN);
}

// The reports and the file of known failures, which must not be read as inputs.
std::vector<std::string> written_files(const TriageRequest& request,
                                       const std::vector<Output>& outputs) {
  std::vector<std::string> files;
  if (!request.known_file.empty()) files.push_back(request.known_file);
  for (const Output& output : outputs) {
    if (!output.has_file()) continue;
    std::error_code missing;
    const bool exists = fs::is_regular_file(output.file, missing);
    const auto is_same = [&](const std::string& path) {
      return exists && fs::equivalent(path, output.file, missing);
    };
    if (std::ranges::any_of(request.paths, is_same) || is_same(request.known_file) ||
        fs::path(output.file).lexically_normal() ==
            fs::path(request.known_file).lexically_normal()) {
      throw std::invalid_argument("the report would overwrite its input, " + output.file);
    }
    files.push_back(output.file);
  }
  return files;
}

analyzer::Triage read_jobs(const TriageRequest& request, std::vector<std::string> ignored) {
  try_rules(request.report);
  ProgressLine progress;
  return analyzer::triage_jobs(
      request.paths, load_rules(request.report),
      {.input = input_options(request.report),
       .threads = request.threads != 0 ? request.threads : usable_cores(),
       .ignored = std::move(ignored),
       .on_progress = [&](std::size_t done, std::size_t total) { progress.count(done, total); }});
}

}  // namespace

int triage(const TriageRequest& request) {
  const std::string& known_file = request.known_file;
  std::vector<Output> outputs = request.more_outputs;
  outputs.insert(outputs.begin(), request.report.output);
  std::vector<std::string> ignored = written_files(request, outputs);
  std::error_code missing;
  const bool is_to_be_made = request.update_known && !fs::exists(known_file, missing);
  // A mistake in the known file shows before a long read.
  const std::vector<analyzer::KnownFailure> known = known_file.empty() || is_to_be_made
                                                        ? std::vector<analyzer::KnownFailure>()
                                                        : analyzer::read_known_file(known_file);

  analyzer::Triage triage = read_jobs(request, std::move(ignored));
  if (triage.jobs == 0) {
    throw std::runtime_error(triage.errors.empty()
                                 ? request.paths.front() + " holds no log or recording"
                                 : triage.errors.front());
  }
  if (!known_file.empty()) analyzer::mark_known(triage, known);
  make_shareable(triage, request.report.output);
  if (request.update_known) {
    const std::size_t added = analyzer::add_to_known_file(known_file, triage.groups);
    triage.notes.push_back("Added " + counted(added, "signature") + " to " + known_file + ".");
  }
  for (const Output& output : outputs) write_output(output, render(triage, output));
  for (std::size_t i = 0; i < std::min(triage.errors.size(), most_errors_said); ++i)
    os::say(printable(triage.errors[i]));
  if (analyzer::count_new(triage) != 0 && !request.update_known) return 1;
  return triage.errors.empty() ? 0 : 2;
}

}  // namespace cutriage::pipeline
