#include "analyzer/rulebook/yaml_node.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analyzer/rulebook/prepared_rules.h"
#include "lib/text/strings.h"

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

std::string_view YamlNode::scalar() const {
  if (item().kind != YamlTree::scalar)
    fail("expected text here; text that starts with { or [ needs quotes");
  return tree_->text.substr(item().first, item().count);
}

std::size_t YamlNode::choice(const std::vector<std::string_view>& choices) const {
  const bool is_boolean = is_one_of(scalar(), {"True", "TRUE", "False", "FALSE"});
  const auto found = std::ranges::find(choices, is_boolean ? lower_case(scalar()) : text());
  if (found != choices.end()) return found - choices.begin();
  fail(fmt::format("'{}' is not one of {}", text(), fmt::join(choices, ", ")));
}

void YamlNode::allow_keys(std::initializer_list<std::string_view> keys) const {
  if (!is_map()) fail("expected keys and values here");
  if (!owner_) return;  // the build has checked a prepared tree
  for (std::uint32_t i = 0; i < item().count; i += 2) {
    const YamlNode key = child(i);
    if (is_one_of(key.scalar(), keys)) continue;
    key.fail(
        fmt::format("unknown key '{}'; the keys here are {}", key.text(), fmt::join(keys, ", ")));
  }
}

std::optional<YamlNode> YamlNode::find(const char* key) const {
  if (!is_map()) fail("expected keys and values here");
  const std::string_view wanted = key;
  const std::span children = tree_->children.subspan(item().first, item().count);
  for (std::uint32_t i = 0; i + 1 < children.size(); i += 2) {
    const YamlTree::Item& name = tree_->items[children[i]];
    if (name.count != wanted.size() || name.kind != YamlTree::scalar ||
        tree_->text.substr(name.first, name.count) != wanted)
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

bool YamlNode::flag(const char* key) const {
  const auto value = find(key);
  return value && value->choice({"false", "true"}) == 1;
}

std::optional<Snippet> YamlNode::optional_snippet(const char* key) const {
  const auto value = find(key);
  return value ? std::optional(value->snippet()) : std::nullopt;
}

std::vector<YamlNode> YamlNode::spliced(int depth) const {
  constexpr int deepest = 4;  // an alias can refer to its own list
  if (depth > deepest) fail("lists are nested too deeply");
  if (!is_list()) return {*this};
  std::vector<YamlNode> result;
  result.reserve(item().count);
  for (std::uint32_t i = 0; i < item().count; ++i) {
    if (YamlNode each = child(i); each.is_list() || depth == deepest) {
      std::ranges::move(each.spliced(depth + 1), std::back_inserter(result));
    } else {
      result.push_back(std::move(each));
    }
  }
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
