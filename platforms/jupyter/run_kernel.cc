#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <stdexcept>

#include "lib/os/child_process.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/recording/store/notebook.h"
#include "lib/recording/store/run_summary.h"
#include "lib/text/strings.h"
#include "pipeline/analysis.h"
#include "pipeline/output.h"
#include "pipeline/run_job.h"
#include "pipeline/run_variables.h"
#include "platforms/jupyter/jupyter.h"
#include "supervisor/launch/launch.h"
#include "supervisor/spool/stored_jobs.h"
#include "supervisor/supervise.h"

namespace cutriage::jupyter {
namespace {

bool server_sent(int signal, const recording::RunSummary& run, pid_t parent) {
  return std::ranges::any_of(run.outside_signals, [&](const recording::OutsideSignal& each) {
    return each.signal == signal &&
           (each.sender == parent || fmt::to_string(each.sender) == os::variable("JPY_PARENT_PID"));
  });
}

// A restart is SIGINT, a request to shut down, and SIGTERM if that takes long. A kernel that is
// still starting dies of the SIGINT, and one that is stuck in native code never sees the request.
bool has_died(const fs::path& folder, const recording::RunSummary& run, pid_t parent) {
  if (!recording::has_failed(run)) return false;
  const bool got_sigterm = server_sent(SIGTERM, run, parent);
  try {
    std::optional<recording::Notebook> notebook = recording::read_notebook_state(folder);
    if (!notebook) return !got_sigterm && !server_sent(SIGINT, run, parent);
    // Stored, since the server's SIGKILL may come before the folder is removed.
    notebook->is_closing |= got_sigterm;
    recording::settle_notebook(folder, *notebook);
    return !notebook->is_closing;
  } catch (const std::runtime_error&) {
    return !got_sigterm;  // the report says what cannot be read
  }
}

}  // namespace

void run_kernel(const std::vector<std::string>& command) {
  if (command.empty()) throw std::invalid_argument("kernel-run needs a command");
  if (pipeline::is_turned_off()) supervisor::become(command);
  const std::string trace = os::variable("CUTRIAGE_TRACE");
  if (!is_one_of(trace, {"", "auto", "always", "never"}))
    os::say("CUTRIAGE_TRACE is none of auto, always and never; this kernel takes auto");
  supervisor::Job job{.command = command, .tracing = pipeline::tracing_named(trace)};
  if (const fs::path folder = supervisor::jupyter_run_folder(); !folder.empty())
    job.run_folder = folder;
  if (const std::string spool = os::variable("CUTRIAGE_SPOOL"); !spool.empty()) job.spool = spool;
  job.is_alone = true;
  job.has_failed = [parent = getppid()](const fs::path& folder, const recording::RunSummary& run) {
    return has_died(folder, run, parent);
  };
  supervisor::supervise(job, [](const fs::path& folder) {
    pipeline::announce_failure(pipeline::diagnose({folder.string()}, {}), {}, STDERR_FILENO);
  });
}

}  // namespace cutriage::jupyter
