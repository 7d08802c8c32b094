#include "confirm/confirm.h"

#include <fcntl.h>

#include <stdexcept>

#include "cli/analysis.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "lib/os/files.h"
#include "lib/text/quantities.h"
#include "supervisor/output/output_capture.h"
#include "supervisor/spool/job_folder.h"

namespace cutriage::cli {
namespace {

std::chrono::duration<double> time_of(const std::string& option, const std::string& text) {
  constexpr double longest = 1e9;
  const double seconds = parse_seconds(text).value_or(0);
  if (!(seconds > 0 && seconds < longest))
    throw std::invalid_argument(option + " needs a time such as 90s, 10m or 1h, not '" + text +
                                "'");
  return std::chrono::duration<double>(seconds);
}

// Not after hours of runs.
void require_writable(const Output& output) {
  if (output.file.empty() || output.file == "-") return;
  const std::filesystem::path file = std::filesystem::absolute(output.file);
  const std::filesystem::path nearest = exists(file) ? file : file.parent_path();
  if (is_directory(file)) errno = EISDIR;
  if (is_directory(file) || access(nearest.c_str(), W_OK) != 0)
    os::throw_errno("write " + output.file);
}

}  // namespace

int confirm(const Options& options) {
  if (options.command.empty()) {
    throw std::invalid_argument(
        "confirm needs a command, as in: cutriage confirm -- python train.py");
  }
  supervisor::reserve_closed_standard_descriptors();
  cutriage::confirm::Request request{
      .job = {.command = options.command, .run_folder = options.run_folder},
      .tries = options.tries,
      .max_runs = options.max_runs,
      .dry_run = options.dry_run};
  if (options.max_runs && *options.max_runs < 1)
    throw std::invalid_argument("--max-runs needs a number from 1");
  if (options.timeout) request.timeout = time_of("--timeout", *options.timeout).count();
  if (!options.hang_timeout.empty()) {
    request.job.hang.timeout = std::chrono::round<std::chrono::nanoseconds>(
        time_of("--hang-timeout", options.hang_timeout));
  }
  // The report may go into the folder of the runs.
  if (std::error_code shown_later; options.run_folder && !options.dry_run &&
                                   create_directories(*options.run_folder, shown_later))
    supervisor::hide_from_git(*options.run_folder);
  require_writable(options.output);

  const analyzer::RuleBook book = load_rules(options);
  write_output(options.output, render(cutriage::confirm::confirm(request, book), options.output));
  return 0;
}

}  // namespace cutriage::cli
