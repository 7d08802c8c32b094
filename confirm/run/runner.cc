#include "confirm/run/runner.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>

#include "confirm/nan/nan_probe.h"
#include "confirm/run/progress_watch.h"
#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/os/sockets.h"
#include "lib/os/temporary.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/store/run_folder.h"
#include "lib/recording/store/run_summary.h"
#include "lib/secrets/secrets.h"
#include "supervisor/spool/job_folder.h"
#include "supervisor/spool/spool.h"

namespace cutriage::confirm {
namespace {

constexpr off_t kept_errors = 8192;
// After a run has ended, its output is read at most this many more times.
constexpr int most_last_samples = 64;

// A supervisor records on a local disk if its folder is on a network, and we have to know where.
std::unique_ptr<os::TemporaryFolder> spool_for(const fs::path& folder) try {
  if (!supervisor::is_on_network(folder)) return nullptr;
  return std::make_unique<os::TemporaryFolder>(supervisor::temporary_files());
} catch (const std::system_error&) {
  return nullptr;
}

double seconds_since(os::Clock::time_point start) {
  return std::chrono::duration<double>(os::Clock::now() - start).count();
}

std::string end_of(const fs::path& path) {
  const os::Descriptor file = os::open_for_reading(path);
  const off_t start = std::max<off_t>(lseek(file.get(), 0, SEEK_END) - kept_errors, 0);
  std::string text(kept_errors, '\0');
  text.resize(std::max<ssize_t>(pread(file.get(), text.data(), text.size(), start), 0));
  return text;
}

// For a run that is past the horizon. A smaller batch leaves room that a leak takes long to fill,
// so its memory must have been level for the last half of the run.
std::optional<Ending> ending_of_smaller_batch(const ProgressWatch& watch,
                                              std::uint64_t& work_at_horizon) {
  if (work_at_horizon == 0) work_at_horizon = watch.work();
  constexpr std::uint64_t patience = 8;
  if (watch.last_growth().after >= patience * work_at_horizon) return Ending::kept_growing;
  if (watch.work() >= 2 * watch.last_growth().by) return Ending::went_far;
  return std::nullopt;
}

// Why the run is to be stopped. None if it has ended, or if we were interrupted.
std::optional<Ending> follow(const Runner& runner, const KeptJob& job, ProgressWatch& watch,
                             const Horizon& horizon, RunStatus& status, bool has_smaller_batch) {
  const auto start = os::Clock::now();
  double last_progress = 0;
  std::uint64_t work_at_horizon = 0;
  while (true) {
    std::array<pollfd, 2> watched{
        {{job.descriptor(), POLLIN}, {runner.interruptions->descriptor(), POLLIN}}};
    const int pause_ms = static_cast<int>(std::clamp(seconds_since(start) * 50, 20.0, 500.0));
    if (poll(watched.data(), watched.size(), watch.is_behind() ? 0 : pause_ms) > 0)
      return std::nullopt;

    const double seconds = seconds_since(start);
    const bool has_progressed = watch.sample();
    if (has_progressed) last_progress = seconds;
    status.show(watch.progress(), seconds);
    // It must still be at work, since a run that hangs has not survived.
    if (has_progressed && seconds >= horizon.least_seconds() && !watch.has_seen_crash() &&
        horizon.is_passed_by(watch.progress())) {
      if (!has_smaller_batch) return Ending::went_far;
      if (const auto ending = ending_of_smaller_batch(watch, work_at_horizon)) return ending;
    }
    if (runner.timeout) {
      if (seconds >= *runner.timeout) return Ending::timed_out;
    } else if (horizon.longest_stall() > 0 && seconds - last_progress > horizon.longest_stall()) {
      return Ending::stalled;
    }
  }
}

Ending ending_of_success(const Progress& progress, const analyzer::Invocation& variant,
                         const Horizon& horizon) {
  // Without the injector, only the output shows progress.
  const bool is_measured = variant.with_injector || progress.lines > 0;
  return is_measured && horizon.is_far_from(progress) ? Ending::ended_early : Ending::completed;
}

// Without the time that the supervisor took afterwards.
std::optional<double> seconds_of_job(const fs::path& folder) {
  const fs::path own = recording::part_folders(recording::job_folders(folder).back()).front();
  const recording::RunSummary job = recording::read_summary(own / recording::summary_name);
  if (job.ended_ns <= job.started_ns) return std::nullopt;
  return static_cast<double>(job.ended_ns - job.started_ns) / 1e9;
}

// The supervisor's last line says why.
std::string why_not_started(const std::string& errors) {
  const std::string line = last_line(errors);
  constexpr std::string_view lead = "cutriage: ";
  return line.starts_with(lead) ? line.substr(lead.size()) : "the command left no recording";
}

}  // namespace

std::optional<Run> Runner::run(const Arm* arm, const fs::path& folder, const Horizon& horizon,
                               RunStatus& status) const {
  analyzer::Invocation variant = arm != nullptr ? variant_of(*arm, invocation) : invocation;
  std::optional<NanProbe> probe;
  if (variant.with_nan_probe) probe.emplace(folder.parent_path()).load_into(variant);
  supervisor::Job own = job;
  own.command = variant.words;
  own.run_folder = folder;
  own.with_injector = variant.with_injector;
  const auto gpu_core = variant.environment.find(gpu_core_variable);
  own.gpu_core = gpu_core != variant.environment.end() && gpu_core->second == "1";
  const auto spool = spool_for(folder);
  own.spool = spool ? std::optional(spool->path()) : std::nullopt;
  // The recording keeps both ends of each.
  const KeptJob::Streams streams{folder / "stdout.live", folder / "stderr.live"};

  const auto start = os::Clock::now();
  KeptJob kept(own, variant.environment, streams, *interruptions);
  ProgressWatch watch(own.spool.value_or(folder), {streams.output, streams.errors},
                      examiner->formats());
  const std::uint64_t batch_size = arm != nullptr ? arm->batch_size : 0;
  const std::optional<Ending> reason = follow(*this, kept, watch, horizon, status, batch_size != 0);
  Run run{.seconds = seconds_since(start), .folder = folder.filename(), .batch_size = batch_size};
  const bool was_interrupted = !reason && !os::is_readable_within(kept.descriptor(), {});
  const KeptJob::End end = kept.finish();
  if (!end.left_nothing)
    throw std::runtime_error(
        "a process of the command cannot be killed, so no other run would be fair");
  // A scheduler signals every process at once, and the job may have died of that.
  if (was_interrupted || (!reason && interruptions->has_come())) return std::nullopt;

  for (int samples = 0;
       !reason && samples < most_last_samples && (samples == 0 || watch.is_behind()); ++samples)
    watch.sample();
  // A spool has moved by now, and may have held more than the last sample saw.
  if (!reason && spool) watch.sample_in(folder);
  run.progress = watch.progress();
  if (probe) probe->read_into(run);
  const std::string errors = secrets::masked(end_of(streams.errors));
  // A supervisor that had to be killed has stored no output.
  if (!reason || !WIFSIGNALED(end.status) || WTERMSIG(end.status) != SIGKILL) {
    fs::remove(streams.output);
    fs::remove(streams.errors);
  }

  if (reason) {
    run.ending = *reason;
  } else if (end.status == 0 && watch.has_seen_crash()) {
    run.ending = Ending::hid_crash;
  } else if (end.status == 0) {
    run.ending = ending_of_success(run.progress, variant, horizon);
  } else if (!recording::job_folders(folder).empty()) {
    run.ending = Ending::failed;
    run.seconds = seconds_of_job(folder).value_or(run.seconds);
    examiner->describe(folder, errors, arm, variant, run);
  } else if (arm == nullptr) {
    throw std::runtime_error(why_not_started(errors));
  } else {
    run.ending = Ending::failed;
    run.failure.error = "not started";
    run.summary = why_not_started(errors) + ".";
  }
  return run;
}

}  // namespace cutriage::confirm
