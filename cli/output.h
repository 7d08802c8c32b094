// Reports in the form that the user asked for.
#pragma once

#include <unistd.h>

#include <string>

#include "analyzer/model/report.h"
#include "analyzer/reports/document.h"
#include "cli/commands.h"

namespace cutriage::cli {

// `terminal` is where the text goes unless the options name a file.
bool wants_colour(const Output& output, int terminal = STDOUT_FILENO);

// As text, JSON, Markdown or HTML; masked, and anonymized if that was asked for.
std::string render(analyzer::Report report, const Output& output, int terminal = STDOUT_FILENO);

// As Markdown or HTML, or else as text.
std::string render(analyzer::Document document, const Output& output);

// After a job has failed: stores the HTML report in its folder, and prints the report. If the
// options name a file, that gets their format and the terminal gets text.
void announce_failure(analyzer::Report report, const Output& output, int terminal);

}  // namespace cutriage::cli
