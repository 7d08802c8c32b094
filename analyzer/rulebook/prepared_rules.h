// The built-in rules' YAML trees and Vectorscan databases, made at build time to shorten start-up.
// They are optional: a cross build with no emulator cannot run prepare_rules, and does without.
#pragma once

#include <array>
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
    bool tells_digits_apart;
  };
  // The patterns of one PatternSet.
  struct Set {
    std::span<const Pattern> patterns;  // sorted
    // By Digits, and ready to run where they lie. A pattern's id is its index in `patterns`.
    std::array<const char*, 2> databases;
  };
  std::span<const File> files;
  std::span<const Set> sets;
};

// Empty unless the program sets it, before it reads any rule.
inline constinit PreparedRules prepared_rules;

}  // namespace cutriage::analyzer
