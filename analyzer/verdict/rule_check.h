// Tests a rule book against its own examples, for `cutriage rules check`.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "analyzer/rulebook/rule_book.h"

namespace cutriage::analyzer {

struct CheckResult {
  std::size_t examples = 0;
  std::vector<std::string> problems;  // each starts with its file and line
};

// Runs every example. Each rule needs one that matches and one that does not, and each pattern
// must match a line of some example.
CheckResult check_rules(const RuleBook& book);

}  // namespace cutriage::analyzer
