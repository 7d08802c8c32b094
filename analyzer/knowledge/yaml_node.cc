#include "analyzer/knowledge/yaml_node.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace cutriage::analyzer {

YamlNode YamlNode::parse(const RuleFile& file) {
  try {
    return {YAML::Load(file.content), file};
  } catch (const YAML::Exception& error) {
    throw RuleError({file.name, error.mark.line + 1, file.built_in},
                    "not valid YAML: " + error.msg);
  }
}

Place YamlNode::place() const {
  return {file_->name, std::max(node_.Mark().line, 0) + 1, file_->built_in};
}

void YamlNode::fail(const std::string& problem) const { throw RuleError(place(), problem); }

std::string YamlNode::text() const {
  if (!node_.IsScalar()) fail("expected text here; text that starts with { or [ needs quotes");
  return node_.Scalar();
}

std::size_t YamlNode::choice(const std::vector<std::string_view>& choices) const {
  const auto found = std::ranges::find(choices, text());
  if (found == choices.end()) {
    fail(fmt::format("'{}' is not one of {}", text(), fmt::join(choices, ", ")));
  }
  return found - choices.begin();
}

void YamlNode::allow_keys(std::initializer_list<std::string_view> keys) const {
  if (!is_map()) fail("expected keys and values here");
  for (const auto& entry : node_) {
    const YamlNode key(entry.first, *file_);
    if (std::ranges::find(keys, key.text()) != keys.end()) continue;
    key.fail(
        fmt::format("unknown key '{}'; the keys here are {}", key.text(), fmt::join(keys, ", ")));
  }
}

std::optional<YamlNode> YamlNode::find(const char* key) const {
  if (!is_map()) fail("expected keys and values here");
  const YAML::Node value = node_[key];
  if (!value || value.IsNull()) return std::nullopt;
  return YamlNode(value, *file_);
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
  for (const YAML::Node& item : node_) YamlNode(item, *file_).splice_into(items, depth + 1);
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
  for (const auto& entry : node_) {
    result.emplace_back(YamlNode(entry.first, *file_).text(), YamlNode(entry.second, *file_));
  }
  return result;
}

std::vector<std::pair<std::string, YamlNode>> YamlNode::entries(const char* key) const {
  const auto value = find(key);
  return value ? value->entries() : std::vector<std::pair<std::string, YamlNode>>();
}

}  // namespace cutriage::analyzer
