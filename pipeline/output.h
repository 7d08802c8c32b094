// Renders reports in the format that the user asked for, and writes them to stdout or a file.
#pragma once

#include <unistd.h>

#include <string>

#include "analyzer/model/report.h"
#include "analyzer/reports/document/document.h"
#include "pipeline/report_options.h"

namespace cutriage::pipeline {

// `terminal` is where the text goes unless the options name a file.
bool wants_colour(const Output& output, int terminal = STDOUT_FILENO);

// As text, JSON, Markdown or HTML; masked, and anonymized if that was asked for.
std::string render(analyzer::Report report, const Output& output, int terminal = STDOUT_FILENO);

// As Markdown or HTML, or else as text.
std::string render(analyzer::Document document, const Output& output);

// Throws if the output file is one of the paths.
void refuse_to_overwrite_inputs(const std::vector<std::string>& paths, const Output& output);

void write_output(const Output& output, std::string_view text);
void write_report(analyzer::Report report, const Output& output);

// After a job has failed: stores the HTML report in its folder, and prints the report. If the
// options name a file, the file gets their format and the terminal gets text.
void announce_failure(analyzer::Report report, const Output& output, int terminal);

}  // namespace cutriage::pipeline
