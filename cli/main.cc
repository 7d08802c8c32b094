// Lists the commands, and turns every error into one line and an exit code.

#include <boost/stacktrace.hpp>
#include <iostream>

#include "cli/commands.h"
#include "cli/completion.h"
#include "lib/os/child_process.h"
#include "lib/text/plain_text.h"
#include "platforms/jupyter/jupyter.h"
#include "supervisor/launch/launch.h"

namespace cutriage::cli {
namespace {

constexpr int bad_usage_or_input = 2;

Command program() {
  return {
      .name = "cutriage",
      .description = "Tells you where your GPU job died, why, and what to do.",
      .examples = R"(
  cutriage run -- python train.py
  cutriage analyze train.log
  cutriage confirm -- nvprof python train.py
  cutriage run --help)",
      .subcommands = {run_command(), analyze_command(), triage_command(), should_retry_command(),
                      confirm_command(), compare_command(), dump_command(), rules_command(),
                      kernel_command(), kernel_report_command(), clean_command(), doctor_command(),
                      preload_path_command(), completion_command(), report_crash_command()}};
}

[[noreturn]] void on_own_failure() {
  os::say("internal error; please report it, with this stack:\n" +
          boost::stacktrace::to_string(boost::stacktrace::stacktrace()));
  std::abort();
}

int exit_code_of(const Words& words) {
  std::set_terminate(on_own_failure);
  const std::string first = words.empty() ? "" : words.front();
  try {
    // An installed Jupyter kernel starts this command, and all other words are the kernel's own.
    if (first == "kernel-run") jupyter::run_kernel({words.begin() + 1, words.end()});
    if (first == "complete-words") {  // the completion scripts pass an unfinished command line
      std::cout << completions(program(), {words.begin() + 1, words.end()});
      return 0;
    }
    return execute(program(), words);
  } catch (const supervisor::CannotExecute& error) {
    os::say(printable(error.what()));
    return error.exit_code();
  } catch (const std::exception& error) {
    os::say(printable(error.what()));
    return first == "run" ? run_itself_failed : bad_usage_or_input;
  }
}

}  // namespace
}  // namespace cutriage::cli

int main(int count, char** arguments) {
  return cutriage::cli::exit_code_of({arguments + (count > 0 ? 1 : 0), arguments + count});
}
