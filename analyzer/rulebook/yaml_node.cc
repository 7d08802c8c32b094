#include "analyzer/rulebook/yaml_node.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analyzer/rulebook/prepared_rules.h"

namespace cutriage::analyzer {

YamlNode YamlNode::parse(const RuleFile& file) {
  for (const PreparedRules::File& prepared : prepared_rules.files) {
    if (file.built_in && prepared.name == file.name) return {prepared.tree, 0, file};
  }
  std::shared_ptr<const YamlTree> tree = parse_yaml(file);
  YamlNode root(*tree, 0, file);
  root.owner_ = std::move(tree);
  return root;
}

YamlNode YamlNode::child(std::uint32_t place) const {
  YamlNode node = *this;
  node.index_ = tree_->children[item().first + place];
  return node;
}

Place YamlNode::place() const {
  return {file_->name, static_cast<int>(item().line), file_->built_in};
}

void YamlNode::fail(const std::string& problem) const { throw RuleError(place(), problem); }

std::string_view YamlNode::scalar() const {
  if (item().kind != YamlTree::scalar)
    fail("expected text here; text that starts with { or [ needs quotes");
  return tree_->text.substr(item().first, item().count);
}

std::string YamlNode::text() const { return std::string(scalar()); }

std::size_t YamlNode::choice(const std::vector<std::string_view>& choices) const {
  const auto found = std::ranges::find(choices, text());
  if (found == choices.end()) {
    fail(fmt::format("'{}' is not one of {}", text(), fmt::join(choices, ", ")));
  }
  return found - choices.begin();
}

void YamlNode::allow_keys(std::initializer_list<std::string_view> keys) const {
  if (!is_map()) fail("expected keys and values here");
  for (std::uint32_t i = 0; i < item().count; i += 2) {
    const YamlNode key = child(i);
    if (std::ranges::find(keys, key.scalar()) != keys.end()) continue;
    key.fail(
        fmt::format("unknown key '{}'; the keys here are {}", key.text(), fmt::join(keys, ", ")));
  }
}

std::optional<YamlNode> YamlNode::find(const char* key) const {
  if (!is_map()) fail("expected keys and values here");
  for (std::uint32_t i = 0; i + 1 < item().count; i += 2) {
    if (const YamlNode name = child(i);
        name.item().kind != YamlTree::scalar || name.scalar() != key)
      continue;
    const YamlNode value = child(i + 1);
    return value.item().kind == YamlTree::null ? std::nullopt : std::optional(value);
  }
  return std::nullopt;
}

YamlNode YamlNode::at(const char* key) const {
  if (auto value = find(key)) return *value;
  fail(fmt::format("'{}' is missing", key));
}

std::string YamlNode::text_or_empty(const char* key) const {
  const auto value = find(key);
  return value ? value->text() : "";
}

std::optional<Snippet> YamlNode::optional_snippet(const char* key) const {
  const auto value = find(key);
  return value ? std::optional(value->snippet()) : std::nullopt;
}

void YamlNode::splice_into(std::vector<YamlNode>& items, int depth) const {
  constexpr int deepest = 4;  // an alias can refer to its own list
  if (depth > deepest) fail("lists are nested too deeply");
  if (!is_list()) {
    items.push_back(*this);
    return;
  }
  for (std::uint32_t i = 0; i < item().count; ++i) child(i).splice_into(items, depth + 1);
}

std::vector<YamlNode> YamlNode::items() const {
  std::vector<YamlNode> result;
  splice_into(result, 0);
  return result;
}

std::vector<YamlNode> YamlNode::items(const char* key) const {
  const auto value = find(key);
  return value ? value->items() : std::vector<YamlNode>();
}

std::vector<std::pair<std::string, YamlNode>> YamlNode::entries() const {
  if (!is_map()) fail("expected keys and values here");
  std::vector<std::pair<std::string, YamlNode>> result;
  for (std::uint32_t i = 0; i + 1 < item().count; i += 2)
    result.emplace_back(child(i).text(), child(i + 1));
  return result;
}

std::vector<std::pair<std::string, YamlNode>> YamlNode::entries(const char* key) const {
  const auto value = find(key);
  return value ? value->entries() : std::vector<std::pair<std::string, YamlNode>>();
}

}  // namespace cutriage::analyzer
