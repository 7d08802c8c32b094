// The built-in rules' YAML trees and literals, computed at build time to shorten start-up. They are
// optional: a cross build cannot run prepare_rules, and does without.
#pragma once

#include <span>
#include <string_view>

#include "analyzer/rulebook/yaml_tree.h"

namespace cutriage::analyzer {

struct PreparedRules {
  struct File {
    std::string_view name;
    YamlTree tree;
  };
  struct Pattern {
    std::string_view text;
    std::string_view literals;  // as find_literals() gives them
  };
  std::span<const File> files;
  std::span<const Pattern> patterns;  // sorted
};

// Empty unless the program sets it, before it reads any rule.
inline constinit PreparedRules prepared_rules;

}  // namespace cutriage::analyzer
