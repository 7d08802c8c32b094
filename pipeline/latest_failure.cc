#include "pipeline/latest_failure.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <stdexcept>

#include "lib/os/child_process.h"
#include "lib/os/clock.h"
#include "lib/os/units.h"
#include "lib/text/plain_text.h"
#include "lib/text/quantities.h"
#include "pipeline/analysis.h"
#include "supervisor/spool/stored_jobs.h"

namespace cutriage::pipeline {
namespace {

using supervisor::StoredJob;
using State = StoredJob::State;

bool is_failure(const StoredJob& job, const ReportOptions& options) {
  if (!job.has_failed && job.state != State::cut_off && job.state != State::ended_bare)
    return false;
  std::optional<recording::Notebook> notebook;
  try {
    notebook = recording::read_notebook_state(job.folder);
  } catch (const std::runtime_error&) {
    return job.has_failed;
  }
  if (job.has_failed) return !notebook || !notebook->is_closing;
  if (notebook) return explains_cut_off(diagnose({job.folder.string()}, options), *notebook);
  return job.state == State::cut_off || diagnose({job.folder.string()}, options).failed;
}

}  // namespace

std::string choose_latest_failure(const ReportOptions& options) {
  std::vector<StoredJob> jobs;
  std::string places;
  for (const std::filesystem::path& folder : supervisor::usual_run_folders()) {
    std::ranges::move(supervisor::stored_jobs(folder), std::back_inserter(jobs));
    places += (places.empty() ? "" : " or ") + folder.string();
  }
  std::ranges::stable_sort(jobs, std::greater(), &StoredJob::ended_ns);
  const auto latest =
      std::ranges::find_if(jobs, [&](const StoredJob& job) { return is_failure(job, options); });
  if (latest == jobs.end()) {
    throw std::invalid_argument("no failure is recorded in " + places +
                                "; name a log or a run folder, or - for standard input");
  }
  os::say(printable(fmt::format("opening the latest failure, of {}: {}", time_ago(latest->ended_ns),
                                latest->folder.string())));
  return latest->folder;
}

bool explains_cut_off(const analyzer::Report& report, const recording::Notebook& notebook) {
  if (report.diagnoses.empty() || notebook.is_closing) return false;
  const std::string& cause = report.diagnoses.front().cause;
  return (cause.starts_with("host-oom") && cause != "host-oom.alloc-failed") ||
         std::ranges::any_of(report.processes, [&](const analyzer::Process& process) {
           return process.origin.pid == notebook.pid &&
                  std::ranges::any_of(process.threads, &analyzer::Thread::crashed);
         });
}

std::string time_ago(std::uint64_t wall_clock_ns) {
  const std::uint64_t age = std::max(os::excess(os::wall_clock_ns(), wall_clock_ns), os::second);
  return duration_text(age / os::second * os::second) + " ago";
}

}  // namespace cutriage::pipeline
