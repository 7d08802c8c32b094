#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "analyzer/reports/rule_listing.h"
#include "analyzer/rulebook/experiment_rule.h"
#include "analyzer/verdict/rule_check.h"
#include "pipeline/analysis.h"
#include "pipeline/commands.h"
#include "pipeline/output.h"

namespace cutriage::pipeline {
namespace {

bool wants_json(const ReportOptions& options) { return options.output.format == "json"; }

}  // namespace

int list_rules(const ReportOptions& options) {
  const analyzer::RuleBook book = load_rules(options, analyzer::BuiltInExamples::read);
  write_output(options.output, options.output.format == "markdown" ? analyzer::causes_markdown(book)
                               : wants_json(options)               ? analyzer::rules_json(book)
                                                                   : analyzer::rules_table(book));
  return 0;
}

int show_rules(const std::string& id, const ReportOptions& options) {
  analyzer::RuleBook book = load_rules(options, analyzer::BuiltInExamples::read);
  const auto is_wanted = [&](const std::string& cause) {
    return cause == id || cause.starts_with(id + ".");
  };
  std::erase_if(book.rules, [&](const analyzer::Rule& rule) {
    return rule.id != id && !is_wanted(rule.cause);
  });
  std::erase_if(book.causes, [&](const analyzer::Cause& cause) {
    return !is_wanted(cause.id) &&
           std::ranges::find(book.rules, cause.id, &analyzer::Rule::cause) == book.rules.end();
  });
  std::erase_if(book.experiments, [&](const auto& experiment) {
    return experiment->id != id && experiment->suspect != id;
  });
  if (book.rules.empty() && book.causes.empty() && book.experiments.empty()) {
    throw std::invalid_argument(
        fmt::format("no rule or cause is called '{}'; see cutriage rules list", id));
  }
  write_output(options.output,
               wants_json(options) ? analyzer::rules_json(book) : analyzer::rules_in_full(book));
  return 0;
}

int check_rules(const ReportOptions& options) {
  analyzer::CheckResult result;
  try {
    result = analyzer::check_rules(load_rules(options, analyzer::BuiltInExamples::read));
  } catch (const analyzer::RuleError& error) {
    result.problems.emplace_back(error.what());
  }
  write_output(options.output,
               wants_json(options) ? analyzer::check_json(result) : analyzer::check_text(result));
  return result.problems.empty() ? 0 : 1;
}

}  // namespace cutriage::pipeline
