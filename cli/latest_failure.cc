#include "cli/latest_failure.h"

#include <algorithm>
#include <functional>
#include <stdexcept>

#include "analyzer/reports/report_parts.h"
#include "cli/analysis.h"
#include "cli/kernel/dead_kernels.h"
#include "lib/os/child_process.h"
#include "lib/os/clock.h"
#include "lib/text/plain_text.h"
#include "lib/text/quantities.h"
#include "supervisor/spool/stored_jobs.h"

namespace cutriage::cli {
namespace {

using supervisor::StoredJob;
using State = StoredJob::State;

constexpr std::uint64_t second = 1'000'000'000;

bool is_failure(const StoredJob& job, const Options& options) {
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

std::string choose_latest_failure(const Options& options) {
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
  const std::uint64_t age =
      std::max(os::wall_clock_ns(), latest->ended_ns + second) - latest->ended_ns;
  os::say(printable("opening the latest failure, of " + duration_text(age / second * second) +
                    " ago: " + latest->folder.string()));
  return latest->folder;
}

}  // namespace cutriage::cli
