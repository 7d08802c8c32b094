#include <stdexcept>

#include "cli/commands.h"
#include "pipeline/commands.h"

namespace cutriage::cli {

Command compare_command() {
  static pipeline::ReportOptions report;
  static Words paths;
  const auto compare = [] {
    if (paths.size() != 2)
      throw std::invalid_argument(
          "compare needs two runs, as in: cutriage compare good.log bad.log");
    if (paths[0] == "-" && paths[1] == "-")
      throw std::invalid_argument("only one of the two runs can be standard input");
    return pipeline::compare_runs(paths[0], paths[1], report);
  };
  const Option runs{"PATH", "", &paths, "Two run folders or logs, A and B"};
  return {.name = "compare",
          .description = "Show what differs between two runs",
          .examples = R"(
  cutriage compare good-run bad-run
  cutriage compare --format markdown monday.log tuesday.log)",
          .options = report_options(report, report_formats, {runs}),
          .action = compare};
}

}  // namespace cutriage::cli
