#include "supervisor/supervise.h"

#include <fmt/format.h>
#include <unistd.h>

#include <random>

#include "lib/os/child_process.h"
#include "lib/os/files.h"
#include "supervisor/launch/job_limits.h"
#include "supervisor/launch/placement.h"
#include "supervisor/launch/signal_forwarding.h"
#include "supervisor/peers/shared_folder.h"
#include "supervisor/supervision.h"

namespace cutriage::supervisor {
namespace {

// Tries the run folder and then a temporary one. Says, in one line, what did not work.
void set_up(const Job& job, std::optional<JobFolder>& folder,
            std::optional<Supervision>& supervision) {
  if (const auto lack = lack_of_processes())
    return os::say(*lack + "; running the command without recording");
  JobProcesses processes(getpid(),
                         fmt::format("cutriage-{}-{:08x}", getpid(), std::random_device()()));
  processes.leave_out_present_children();
  std::vector<std::optional<fs::path>> places{std::nullopt};
  const recording::Placement placement =
      job.is_alone ? recording::Placement()
                   : placement_of(own_variables(), job.command, host_name());
  if (job.run_folder) {
    places.insert(places.begin(), job.run_folder);
  } else if ((!placement.job.empty() || !placement.node.empty()) && access(".", W_OK) == 0) {
    // A launcher or Slurm may kill the supervisor too, which then could not move its recording.
    places.insert(places.begin(), default_run_folder);
  }
  std::string problem;
  for (const auto& place : places) {
    try {
      supervision.emplace(job, folder.emplace(place, placement, job.spool, job.group), processes);
      break;
    } catch (const std::exception& error) {
      if (folder) folder->remove();
      if (problem.empty()) problem = error.what();
    }
  }
  if (problem.empty()) return;
  os::say(fmt::format("{}; {}", problem,
                      supervision ? "recording in a temporary folder instead"
                                  : "running the command without recording"));
}

void note_ending(const Controller& controller, const recording::RunSummary& run,
                 const JobFolder& folder) {
  if (controller.note_ending) controller.note_ending(run, folder.whole_job());
}

// For --out, or since another part of the job has failed.
bool is_kept_anyway(const Job& job, const JobFolder& folder) {
  return (job.run_folder && !job.has_failed && !folder.destination().empty()) ||
         (!folder.placement().job.empty() &&
          is_claimed(folder.destination().parent_path(), recording::mark::failed));
}

// Returns what to give to `analyze`, or an empty path.
fs::path share_or_remove(JobFolder& folder, bool is_wanted) {
  if (!is_wanted) {
    folder.remove();
    return {};
  }
  folder.share();
  return folder.whole_job();
}

// False if there is no process to be had for the job. Throws CannotExecute.
bool try_to_start(Supervision& supervision, JobFolder& folder, const InheritedSignals& inherited) {
  try {
    supervision.start_job(inherited);
    return true;
  } catch (const CannotExecute&) {
    folder.remove();
    throw;
  } catch (const std::exception& error) {
    folder.remove();
    os::say(fmt::format("{}; running the command without recording", error.what()));
    return false;
  }
}

[[noreturn]] void run_unwatched(const Job& job, const InheritedSignals& inherited) {
  // Writing past RLIMIT_FSIZE has left a signal pending, which the job must not inherit.
  take_signal(SIGXFSZ);
  take_signal(SIGCHLD);
  inherited.restore();
  become(job.command);
}

}  // namespace

void supervise(const Job& job, const Reporter& report, const Controller& controller) {
  reserve_closed_standard_descriptors();
  const InheritedSignals inherited;
  std::optional<JobFolder> folder;
  std::optional<Supervision> supervision;
  set_up(job, folder, supervision);
  if (controller.begin) controller.begin(supervision && folder ? folder->whole_job() : "");
  if (!supervision || !folder) run_unwatched(job, inherited);
  if (!try_to_start(*supervision, *folder, inherited)) {
    supervision.reset();
    run_unwatched(job, inherited);
  }
  recording::RunSummary summary = supervision->watch(report);
  bool failed =
      job.has_failed ? job.has_failed(folder->path(), summary) : recording::has_failed(summary);
  HangWatch hang = supervision->take_hang_watch();
  note_ending(controller, summary, *folder);
  // An impatient Ctrl-C may now cut the rest short. But a job that has hung is still there, and our
  // end would kill it with no time to save anything.
  if (!hang.has_hung()) let_signals_end_us(true);
  bool is_wanted = failed || is_kept_anyway(job, *folder);
  try {
    supervision->store(is_wanted);
    const bool has_alarms = !failed && supervision->review();
    if (has_alarms) {
      summary = supervision->summary();
      failed = recording::has_failed(summary);
      is_wanted = true;
    }
    if (is_wanted) supervision->store_stacks();
    // A launcher ends all ranks once one has gone, and might cut the report short.
    if (!hang.has_peers()) hang.end_job();
    supervision.reset();
    if (is_wanted) {
      folder->keep();
      note_ending(controller, summary, *folder);
    }
    const Reporter& tell = failed ? report : job.alarms.tell;
    if (failed || has_alarms) run_report(folder->path(), tell);
  } catch (const std::exception& error) {
    if (failed || job.run_folder) os::say(error.what());
  }
  const fs::path kept = share_or_remove(*folder, is_wanted);
  const std::optional<int> code = controller.end ? controller.end(summary, kept) : std::nullopt;
  hang.end_job();
  folder->finish_recovery(recording::was_told_to_end(summary));
  end_like(code.value_or(summary.exit_code), code ? 0 : summary.signal);
}

}  // namespace cutriage::supervisor
