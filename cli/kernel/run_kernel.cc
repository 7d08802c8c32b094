// Like run, for a job that Jupyter ends in many ways, none of which is a failure.

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <stdexcept>

#include "cli/analysis.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/run_variables.h"
#include "lib/os/child_process.h"
#include "lib/os/environment.h"
#include "lib/recording/store/notebook.h"
#include "lib/recording/store/run_summary.h"
#include "supervisor/launch/launch.h"
#include "supervisor/spool/stored_jobs.h"
#include "supervisor/supervise.h"

namespace cutriage::cli {
namespace {

namespace fs = std::filesystem;

bool server_sent(int signal, const recording::RunSummary& run, pid_t parent) {
  return std::ranges::any_of(run.outside_signals, [&](const recording::OutsideSignal& each) {
    return each.signal == signal &&
           (each.sender == parent || std::to_string(each.sender) == os::variable("JPY_PARENT_PID"));
  });
}

// A restart is SIGINT, a request to shut down, and SIGTERM if that takes long. A kernel that is
// still starting dies of the first, and one that is stuck in native code never sees the request.
bool has_died(const fs::path& folder, const recording::RunSummary& run, pid_t parent) {
  if (!recording::has_failed(run)) return false;
  const bool was_told = server_sent(SIGTERM, run, parent);
  try {
    std::optional<recording::Notebook> notebook = recording::read_notebook_state(folder);
    if (!notebook) return !was_told && !server_sent(SIGINT, run, parent);
    // Stored, since the server's SIGKILL may come before the folder is removed.
    notebook->is_closing |= was_told;
    recording::settle_notebook(folder, *notebook);
    return !notebook->is_closing;
  } catch (const std::runtime_error&) {
    return !was_told;  // the report says what cannot be read
  }
}

}  // namespace

int run_kernel(const Options& options) {
  if (options.command.empty()) throw std::invalid_argument("kernel-run needs a command");
  if (is_turned_off()) supervisor::become(options.command);
  using supervisor::Tracing;
  const std::string trace = os::variable("CUTRIAGE_TRACE");
  if (!trace.empty() && trace != "auto" && trace != "always" && trace != "never")
    os::say("CUTRIAGE_TRACE is none of auto, always and never; this kernel takes auto");
  supervisor::Job job{.command = options.command,
                      .tracing = trace == "always"  ? Tracing::always
                                 : trace == "never" ? Tracing::never
                                                    : Tracing::under_pressure};
  if (const fs::path folder = supervisor::kernels_run_folder(); !folder.empty())
    job.run_folder = folder;
  if (const std::string spool = os::variable("CUTRIAGE_SPOOL"); !spool.empty()) job.spool = spool;
  job.is_alone = true;
  job.has_failed = [parent = getppid()](const fs::path& folder, const recording::RunSummary& run) {
    return has_died(folder, run, parent);
  };
  supervisor::supervise(job, [&](const fs::path& folder) {
    announce_failure(diagnose({folder.string()}, options), {}, STDERR_FILENO);
  });
}

}  // namespace cutriage::cli
