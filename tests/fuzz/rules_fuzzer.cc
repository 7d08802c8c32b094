// The input is a rule file, which is checked as `cutriage rules check` does it. The built-in files
// are left out, since reading them would take most of the time.

#include "analyzer/verdict/rule_check.h"
#include "harness.h"

namespace {

void require_place(std::string_view problem) {
  if (!problem.starts_with("mine.yaml:") || problem.starts_with("mine.yaml:0:"))
    cutriage::fuzz::fail("no file and line in: " + std::string(problem));
}

}  // namespace

void cutriage::fuzz::try_input(std::string_view input) {
  try {
    const analyzer::RuleBook book = analyzer::parse_rule_book({{"mine.yaml", std::string(input)}});
    for (const std::string& problem : analyzer::check_rules(book).problems) require_place(problem);
  } catch (const analyzer::RuleError& error) {
    require_place(error.what());
  }
}
