// The commands, each in a file of its name, and the options that several of them share.
#pragma once

#include "cli/command.h"
#include "pipeline/report_options.h"

namespace cutriage::cli {

inline constexpr int run_itself_failed = 125;  // as env has it; lower codes are the job's

Command analyze_command();
Command clean_command();
Command compare_command();
Command completion_command();
Command confirm_command();
Command doctor_command();
Command dump_command();
Command kernel_command();
Command kernel_report_command();
Command preload_path_command();
Command report_crash_command();
Command rules_command();
Command run_command();
Command should_retry_command();
Command triage_command();

inline const Option::Checks required{.is_required = true};
inline const Words data_formats{"text", "json"};
inline const Words report_formats{"text", "json", "markdown", "html"};
inline const Words all_formats{"text", "json", "markdown", "html", "junit", "sarif", "github"};

Option rules_option(pipeline::ReportOptions& report);
Option format_option(pipeline::Output& output, const Words& formats);
Option output_option(pipeline::Output& output);
Option max_unpacked_option(pipeline::ReportOptions& report);
Option python_option(std::string& python);

// --rules, --format, --output and --anonymize, and then the command's own options.
std::vector<Option> report_options(pipeline::ReportOptions& report, const Words& formats,
                                   const std::vector<Option>& own);

}  // namespace cutriage::cli
