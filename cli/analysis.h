// The steps that several subcommands share.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/model/report.h"
#include "analyzer/rulebook/rule_book.h"
#include "cli/commands.h"

namespace cutriage::analyzer {
struct InputOptions;
class LogFormats;
}  // namespace cutriage::analyzer

namespace cutriage::cli {

analyzer::InputOptions input_options(const Options& options);

analyzer::RuleBook load_rules(const Options& options);

// Throws for any mistake in the rules that shows without evidence.
void try_rules(const Options& options);

// `add` can add to what the paths hold. `look` sees the evidence before it is judged.
analyzer::Report diagnose(
    const std::vector<std::string>& paths, const Options& options,
    const std::function<void(const analyzer::Evidence&)>& look = {},
    const std::function<void(analyzer::Evidence&, analyzer::LogFormats&)>& add = {});

// Throws if the output file is one of the paths.
void refuse_to_overwrite_inputs(const Options& options);

void write_output(const Output& output, std::string_view text);

}  // namespace cutriage::cli
