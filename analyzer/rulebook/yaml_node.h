// A node of a rule file that knows its file and line, so that every error can name them.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/rulebook/yaml_tree.h"

namespace cutriage::analyzer {

// Every accessor throws RuleError if the node has another shape.
class YamlNode {
 public:
  static YamlNode parse(const RuleFile& file);

  [[nodiscard]] bool is_map() const { return item().kind == YamlTree::map; }
  [[nodiscard]] bool is_list() const { return item().kind == YamlTree::list; }
  [[nodiscard]] Place place() const;
  [[noreturn]] void fail(const std::string& problem) const { throw RuleError(place(), problem); }

  [[nodiscard]] std::string text() const { return std::string(scalar()); }
  [[nodiscard]] Snippet snippet() const { return {text(), place()}; }
  // The index of the text among `choices`.
  [[nodiscard]] std::size_t choice(const std::vector<std::string_view>& choices) const;

  void allow_keys(std::initializer_list<std::string_view> keys) const;
  [[nodiscard]] std::optional<YamlNode> find(const char* key) const;
  [[nodiscard]] YamlNode at(const char* key) const;
  [[nodiscard]] std::string text_or_empty(const char* key) const;
  [[nodiscard]] bool flag(const char* key) const;  // false if the key is absent
  [[nodiscard]] std::optional<Snippet> optional_snippet(const char* key) const;

  // A single value counts as a list of one. Lists within the list are spliced in, so that an alias
  // can stand for several items.
  [[nodiscard]] std::vector<YamlNode> items() const { return spliced(0); }
  // Both are empty if the key is absent.
  [[nodiscard]] std::vector<YamlNode> items(const char* key) const;
  [[nodiscard]] std::vector<std::pair<std::string, YamlNode>> entries(const char* key) const;
  [[nodiscard]] std::vector<std::pair<std::string, YamlNode>> entries() const;

 private:
  YamlNode(const YamlTree& tree, std::uint32_t index, const RuleFile& file)
      : tree_(&tree), index_(index), file_(&file) {}
  [[nodiscard]] const YamlTree::Item& item() const { return tree_->items[index_]; }
  [[nodiscard]] YamlNode child(std::uint32_t place) const;
  [[nodiscard]] std::string_view scalar() const;
  [[nodiscard]] std::vector<YamlNode> spliced(int depth) const;

  std::shared_ptr<const YamlTree> owner_;  // null for a prepared tree
  const YamlTree* tree_;
  std::uint32_t index_;
  const RuleFile* file_;
};

}  // namespace cutriage::analyzer
