// A YAML document as flat arrays, so that the built-in rules can be compiled in already parsed.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "analyzer/rulebook/rule_book.h"

namespace cutriage::analyzer {

struct YamlTree {
  enum Kind : std::uint8_t { null, scalar, list, map };
  struct Item {
    Kind kind;
    std::uint32_t line;
    // A range of `text` for a scalar, else of `children`. A map's keys and values alternate.
    std::uint32_t first;
    std::uint32_t count;
  };
  std::span<const Item> items;              // the root first
  std::span<const std::uint32_t> children;  // an alias is one more parent, so there may be cycles
  std::string_view text;
};

// Parses the file's first document. Throws RuleError.
std::shared_ptr<const YamlTree> parse_yaml(const RuleFile& file);

// yaml-cpp takes a stray comma for the start of one empty document after another, for ever. Call
// this before reading all documents. Throws YAML::Exception.
void refuse_stray_tokens(const std::string& content);

}  // namespace cutriage::analyzer
