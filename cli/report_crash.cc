#include "cli/commands.h"
#include "pipeline/commands.h"

namespace cutriage::cli {

// Hidden. The injector runs it at a crash, under a bare preload.
Command report_crash_command() {
  static pipeline::ReportOptions report;
  static Words files;
  return {.name = "report-crash",
          .options = {rules_option(report), {"file", "TEXT", &files, "", required}},
          .action = [] { return pipeline::report_crash(files.front(), report); }};
}

}  // namespace cutriage::cli
