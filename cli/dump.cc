#include <stdexcept>
#include <utility>

#include "cli/commands.h"
#include "lib/text/strings.h"
#include "pipeline/commands.h"

namespace cutriage::cli {

Command dump_command() {
  static struct {
    pipeline::ReportOptions report;
    std::string pid;
    bool may_stop = false;
  } options;
  const std::vector<Option> own{
      {"PID", "", &options.pid, "The process; its descendants are shown too", required},
      {"--stop", "", &options.may_stop,
       "Stop running threads that cannot be sampled; this can interrupt their calls"}};
  const auto dump = [] {
    const std::uint64_t pid = whole_number(options.pid).value_or(0);
    if (pid == 0 || !std::in_range<pid_t>(pid))
      throw std::invalid_argument("dump needs the number of a process, not '" + options.pid + "'");
    return pipeline::dump(static_cast<pid_t>(pid), options.may_stop, options.report);
  };
  return {.name = "dump",
          .description = "Show the stacks and memory of a live process, which goes on",
          .examples = R"(
  cutriage dump 4711
  cutriage dump --format html -o stacks.html 4711)",
          .options = report_options(options.report, report_formats, own),
          .action = dump};
}

}  // namespace cutriage::cli
