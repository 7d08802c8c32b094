// From paths to a report: loads the rules, reads the inputs and judges them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analyzer/model/report.h"
#include "analyzer/rulebook/rule_book.h"
#include "pipeline/report_options.h"

namespace cutriage::analyzer {
struct InputOptions;
class LogFormats;
}  // namespace cutriage::analyzer

namespace cutriage::pipeline {

analyzer::InputOptions input_options(const ReportOptions& options);

analyzer::RuleBook load_rules(const ReportOptions& options,
                              analyzer::BuiltInExamples examples = analyzer::BuiltInExamples::skip);

// Throws for any mistake in the rules that shows without evidence.
void try_rules(const ReportOptions& options);

// `add` can add to what the paths hold. `inspect` sees the evidence before it is judged.
analyzer::Report diagnose(
    const std::vector<std::string>& paths, const ReportOptions& options,
    const std::function<void(const analyzer::Evidence&)>& inspect = {},
    const std::function<void(analyzer::Evidence&, analyzer::LogFormats&)>& add = {});

}  // namespace cutriage::pipeline
