#include "cli/commands.h"
#include "pipeline/commands.h"

namespace cutriage::cli {

Command rules_command() {
  static pipeline::ReportOptions report;
  static std::string id;
  const Option rules = rules_option(report);
  const Option format = format_option(report.output, data_formats);
  const Option output = output_option(report.output);
  const Command list{
      .name = "list",
      .description = "List the causes and their rules",
      .examples = "\n  cutriage rules list --format markdown",
      .options = {rules, format_option(report.output, {"text", "json", "markdown"}), output},
      .action = [] { return pipeline::list_rules(report); }};
  const Command check{.name = "check",
                      .description = "Run the examples of every rule",
                      .examples = "\n  cutriage rules check --rules my-rules",
                      .options = {rules, format, output},
                      .action = [] { return pipeline::check_rules(report); }};
  const Command show{
      .name = "show",
      .description = "Show a rule, a cause or a family of causes",
      .examples = "\n  cutriage rules show gpu-oom\n  cutriage rules show gpu-oom.fragmentation",
      .options = {rules, format, output, {"ID", "", &id, "", required}},
      .action = [] { return pipeline::show_rules(id, report); }};
  return {.name = "rules",
          .description = "List, show or check the knowledge base",
          .examples = "\n  cutriage rules list\n  cutriage rules show gpu-oom",
          .subcommands = {list, check, show}};
}

}  // namespace cutriage::cli
