#include <stdexcept>

#include "cli/commands.h"
#include "platforms/jupyter/jupyter.h"

namespace cutriage::cli {

Command kernel_command() {
  static jupyter::Kernelspec spec;
  const Option python = python_option(spec.python);
  const Option name{"--name", "NAME", &spec.name,
                    "The kernel's name; after the environment unless given"};
  const Option display{"--display-name", "TEXT", &spec.display_name,
                       "What Jupyter's menus call it"};
  const Command install{.name = "install",
                        .description = "Register a kernel that has %cutriage",
                        .examples = R"(
  cutriage kernel install
  cutriage kernel install --python .venv/bin/python --display-name 'Training (cutriage)')",
                        .options = {python, name, display},
                        .action = []() -> int { jupyter::install_kernel(spec); }};
  const Command remove{
      .name = "remove",
      .description = "Remove it",
      .examples = "\n  cutriage kernel remove\n  cutriage kernel remove --name cutriage-train",
      .options = {python, name},
      .action = []() -> int { jupyter::remove_kernel(spec); }};
  return {.name = "kernel",
          .description = "Install or remove a watched Jupyter kernel",
          .examples = "\n  cutriage kernel install\n  cutriage kernel remove",
          .subcommands = {install, remove}};
}

// Hidden. The Python in an installed Jupyter kernel runs it, with the options of %cutriage.
Command kernel_report_command() {
  static pipeline::ReportOptions report;
  static std::string question;
  static Words folders;
  const std::vector<Option> own{{"what", "TEXT", &question, "", required},
                                {"folder", "TEXT", &folders, "", required}};
  const auto answer = [] {
    if (folders.size() > 1)
      throw std::invalid_argument("unexpected '" + folders[1] + "'; see %cutriage --help");
    return jupyter::answer_kernel(question, folders.at(0), report);
  };
  return {.name = "kernel-report",
          .options = report_options(report, report_formats, own),
          .action = answer};
}

}  // namespace cutriage::cli
