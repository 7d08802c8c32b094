#include <unistd.h>

#include <stdexcept>

#include "analyzer/evidence/quantities.h"
#include "analyzer/readers/tests/ctest_record.h"
#include "cli/analysis.h"
#include "cli/commands.h"
#include "cli/one_report.h"
#include "cli/output.h"
#include "cli/preflight.h"
#include "supervisor/supervise.h"

namespace cutriage::cli {
namespace {

supervisor::HangPolicy hang_policy(const Options& options) {
  if (options.hang_timeout.empty()) return {};
  constexpr double longest = 1e9;
  const double seconds = analyzer::parse_seconds(options.hang_timeout).value_or(-1);
  if (!(seconds >= 0 && seconds < longest)) {
    throw std::invalid_argument("--hang-timeout needs a time such as 90s, 10m or 1h, not '" +
                                options.hang_timeout + "'");
  }
  return {std::chrono::round<std::chrono::nanoseconds>(std::chrono::duration<double>(seconds)),
          options.hang_action != "report"};
}

}  // namespace

int run(const Options& options) {
  if (options.command.empty()) {
    throw std::invalid_argument("run needs a command, as in: cutriage run -- python train.py");
  }
  // Not a week later, when the job fails.
  if (!options.rule_folders.empty()) try_rules(options);
  warn_of_doomed_profilers(options);

  using supervisor::Tracing;
  const Tracing tracing = options.trace == "always"  ? Tracing::always
                          : options.trace == "never" ? Tracing::never
                                                     : Tracing::under_pressure;
  supervisor::supervise({options.command, options.run_folder, tracing, options.cupti,
                         options.gpu_core, options.spool, hang_policy(options)},
                        [&](const std::filesystem::path& folder) {
                          analyzer::keep_ctest_record(folder);
                          report_once(folder, options, [&](analyzer::Report report) {
                            announce_failure(std::move(report), options.output, STDERR_FILENO);
                          });
                        });
}

}  // namespace cutriage::cli
