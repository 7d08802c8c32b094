#include "cli/commands.h"

namespace cutriage::cli {

Option rules_option(pipeline::ReportOptions& report) {
  return {"--rules", "DIR", &report.rule_folders, "Also use the rule files in this folder"};
}

Option format_option(pipeline::Output& output, const Words& formats) {
  const char* help = "The form of the output; text unless given";
  return {"--format", "FORM", &output.format, help, {.choices = formats}};
}

Option output_option(pipeline::Output& output) {
  return {"-o,--output", "FILE", &output.file, "Write to this file, not to stdout"};
}

Option max_unpacked_option(pipeline::ReportOptions& report) {
  return {"--max-unpacked", "SIZE", &report.max_unpacked,
          "Read at most this much from one archive; 64GiB unless given"};
}

Option python_option(std::string& python) {
  return {"--python", "PROGRAM", &python, "The Python; the first on the PATH unless given"};
}

std::vector<Option> report_options(pipeline::ReportOptions& report, const Words& formats,
                                   const std::vector<Option>& own) {
  std::vector<Option> options{rules_option(report), format_option(report.output, formats),
                              output_option(report.output)};
  options.push_back({"--anonymize", "", &report.output.anonymize,
                     "Replace user names, hosts and home paths in the report"});
  options.insert(options.end(), own.begin(), own.end());
  return options;
}

}  // namespace cutriage::cli
