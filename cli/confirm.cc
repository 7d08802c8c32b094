#include "experiments/confirm.h"

#include <fcntl.h>

#include <stdexcept>

#include "cli/analysis.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "recording/files.h"
#include "supervisor/output_capture.h"

namespace cutriage::cli {
namespace {

double seconds_of(const std::string& text) {
  char* unit = nullptr;
  const double number = std::strtod(text.c_str(), &unit);
  const std::string rest = unit;
  const double scale = rest.empty() || rest == "s" ? 1 : rest == "m" ? 60 : rest == "h" ? 3600 : 0;
  if (!(number * scale > 0 && number * scale < 1e9))
    throw std::invalid_argument("--timeout needs a time such as 90s or 10m, not '" + text + "'");
  return number * scale;
}

// Not after hours of runs.
void require_writable(const Output& output) {
  if (output.file.empty() || output.file == "-") return;
  const std::filesystem::path file = std::filesystem::absolute(output.file);
  const std::filesystem::path nearest = exists(file) ? file : file.parent_path();
  if (is_directory(file)) errno = EISDIR;
  if (is_directory(file) || access(nearest.c_str(), W_OK) != 0)
    recording::throw_errno("write " + output.file);
}

}  // namespace

int confirm(const Options& options) {
  if (options.command.empty()) {
    throw std::invalid_argument(
        "confirm needs a command, as in: cutriage confirm -- python train.py");
  }
  supervisor::reserve_closed_standard_descriptors();
  experiments::Request request{
      .job = {.command = options.command, .run_folder = options.run_folder},
      .tries = options.tries,
      .max_runs = options.max_runs,
      .dry_run = options.dry_run};
  if (options.max_runs && *options.max_runs < 1)
    throw std::invalid_argument("--max-runs needs a number from 1");
  if (options.timeout) request.timeout = seconds_of(*options.timeout);
  // The report may go into the folder of the runs.
  if (std::error_code shown_later; options.run_folder && !options.dry_run)
    create_directories(*options.run_folder, shown_later);
  require_writable(options.output);

  const analyzer::RuleBook book = load_rules(options);
  write_output(options.output, render(experiments::confirm(request, book), options.output));
  return 0;
}

}  // namespace cutriage::cli
