// What cutriage rules prints: the rules, and the result of checking their examples.
#pragma once

#include <string>

#include "analyzer/rulebook/rule_book.h"
#include "analyzer/verdict/rule_check.h"

namespace cutriage::analyzer {

std::string rules_table(const RuleBook& book);
std::string rules_in_full(const RuleBook& book);
std::string causes_markdown(const RuleBook& book);
std::string rules_json(const RuleBook& book);

std::string check_text(const CheckResult& result);
std::string check_json(const CheckResult& result);

}  // namespace cutriage::analyzer
