#include "platforms/jupyter/dead_kernels.h"

#include <algorithm>
#include <functional>
#include <stdexcept>

#include "lib/os/files.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/format/memory_format.h"
#include "lib/recording/store/own_files.h"
#include "lib/recording/store/run_summary.h"
#include "pipeline/analysis.h"
#include "pipeline/latest_failure.h"
#include "supervisor/peers/shared_folder.h"
#include "supervisor/spool/stored_jobs.h"

namespace cutriage::jupyter {
namespace {

using Relation = DeadKernel::Relation;
using State = supervisor::StoredJob::State;

bool is_restart_of(const recording::Notebook& other, const recording::Notebook& own) {
  return !own.connection_file.empty() && other.connection_file == own.connection_file;
}

// A server that names the notebook does so for all its kernels.
Relation relation_of(const recording::Notebook& other, const recording::Notebook& own) {
  if (is_restart_of(other, own)) return Relation::same_notebook;
  if (other.directory != own.directory || other.name != own.name) return Relation::other_notebook;
  return own.name.empty() ? Relation::unknown : Relation::same_notebook;
}

// A kernel that was cut off has no recorded end, so the time of its last memory sample stands in.
std::uint64_t time_of_death(const fs::path& folder) {
  const recording::RunSummary run = recording::read_summary(folder / recording::summary_name);
  if (run.ended_ns != 0) return run.ended_ns;
  const auto written = fs::last_write_time(folder / recording::memory_file_name);
  return std::chrono::nanoseconds(fs::file_time_type::clock::to_sys(written).time_since_epoch())
      .count();
}

void tidy(const supervisor::StoredJob& job, const recording::Notebook& own,
          const pipeline::ReportOptions& options) {
  const fs::path& folder = job.folder;
  const std::optional<recording::Notebook> notebook = recording::read_notebook_state(folder);
  const bool was_closing = notebook && notebook->is_closing;
  if (!was_closing && (job.has_failed || supervisor::is_claimed(folder, recording::mark::judged)))
    return;
  if (notebook && !was_closing && job.state == State::cut_off) {
    recording::settle_notebook(folder, *notebook);
    if (pipeline::explains_cut_off(pipeline::diagnose({folder.string()}, options), *notebook)) {
      supervisor::claim(folder, recording::mark::judged);
      return;
    }
    if (notebook->activity.is_running && relation_of(*notebook, own) == Relation::same_notebook)
      return;
  }
  remove_recording(folder);
}

}  // namespace

std::vector<DeadKernel> dead_kernels(const recording::Notebook& own) {
  std::vector<DeadKernel> kernels;
  for (const auto& job : supervisor::stored_jobs(supervisor::jupyter_run_folder())) {
    if (!job.has_failed && job.state != State::cut_off) continue;
    try {
      const std::optional<recording::Notebook> notebook =
          recording::read_notebook_state(job.folder);
      if (!notebook || notebook->is_closing) continue;
      kernels.push_back({job.folder, *notebook, relation_of(*notebook, own),
                         time_of_death(job.folder), job.state == State::cut_off,
                         is_restart_of(*notebook, own)});
    } catch (const std::runtime_error&) {
      continue;  // the folder is damaged, or being removed
    }
  }
  std::ranges::sort(kernels, std::greater(), &DeadKernel::died_ns);
  return kernels;
}

void remove_recording(const fs::path& folder) {
  const recording::OwnFiles files = recording::own_files_in(folder);
  if (files.foreign.empty()) {
    recording::remove_own_files(folder, files);
  } else {
    supervisor::claim(folder, recording::mark::judged);
  }
}

void tidy_after_kernels(const recording::Notebook& own, const pipeline::ReportOptions& options) {
  for (const auto& job : supervisor::stored_jobs(supervisor::jupyter_run_folder())) {
    if (job.state != State::cut_off && job.state != State::ended) continue;
    try {
      tidy(job, own, options);
    } catch (const std::runtime_error&) {
      continue;  // another kernel may be tidying too
    }
  }
}

}  // namespace cutriage::jupyter
