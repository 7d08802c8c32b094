#include "analyzer/rulebook/yaml_tree.h"

#include <yaml-cpp/emitterstyle.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

class TreeBuilder final : public YAML::EventHandler, public YamlTree {
 public:
  void OnDocumentStart(const YAML::Mark& mark) override { start_ = mark; }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add(null, mark, anchor); }
  void OnAlias(const YAML::Mark& /*mark*/, YAML::anchor_t anchor) override {
    adopt(anchors_.at(anchor));
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    Item& item = items_[add(scalar, mark, anchor)];
    item.first = text_.size();
    item.count = value.size();
    text_ += value;
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({add(list, mark, anchor)});
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({add(map, mark, anchor)});
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

  [[nodiscard]] const YAML::Mark& start_of_document() const { return start_; }

  void finish() {
    if (items_.empty()) items_.push_back({null, 1});
    items = items_;
    children = children_;
    text = text_;
  }

 private:
  struct Open {
    std::uint32_t item;
    std::vector<std::uint32_t> children;
  };

  void adopt(std::uint32_t item) {
    if (!open_.empty()) open_.back().children.push_back(item);
  }

  std::uint32_t add(Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    const auto item = static_cast<std::uint32_t>(items_.size());
    items_.push_back({kind, static_cast<std::uint32_t>(std::max(mark.line, 0) + 1)});
    if (anchor != YAML::NullAnchor) anchors_[anchor] = item;
    adopt(item);
    return item;
  }

  void close() {
    const Open& last = open_.back();
    items_[last.item].first = children_.size();
    items_[last.item].count = last.children.size();
    children_.insert(children_.end(), last.children.begin(), last.children.end());
    open_.pop_back();
  }

  YAML::Mark start_;
  std::vector<Item> items_;
  std::vector<std::uint32_t> children_;
  std::string text_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, std::uint32_t> anchors_;
};

// What pasting or an editor leaves, and yaml-cpp misreads or blames on something else.
void refuse_pasting_marks(const std::string& content) {
  static const RE2 fence("^```");
  static const RE2 no_break_space(R"(^[ -]*(?:[\w.-]+:|-)\xc2\xa0)", pattern_options());
  static const RE2 tab(R"(^\t+(?:- |[\w.-]+:(?: |$)))", pattern_options());
  YAML::Mark mark;
  const auto refuse_if = [&](bool is_found, const char* problem) {
    if (is_found) throw YAML::ParserException(mark, problem);
  };
  refuse_if(contains(content, "\r") && !contains(content, "\n"),
            "the lines end in a carriage return alone; save the file with LF or CRLF");
  for (const std::string_view line : split(content, '\n')) {
    refuse_if(RE2::PartialMatch(piece(line), fence), "remove this Markdown fence");
    refuse_if(RE2::PartialMatch(piece(line), no_break_space),
              "this line has a no-break space; type a plain one");
    refuse_if(RE2::PartialMatch(piece(line), tab), "this line is indented with a tab; use spaces");
    ++mark.line;
  }
}

}  // namespace

std::shared_ptr<const YamlTree> parse_yaml(const RuleFile& file) {
  const auto builder = std::make_shared<TreeBuilder>();
  try {
    if (!file.built_in) refuse_pasting_marks(file.content);
    std::istringstream stream(file.content);
    YAML::Parser(stream).HandleNextDocument(*builder);
  } catch (const YAML::Exception& error) {
    throw RuleError({file.name, error.mark.line + 1, file.built_in},
                    "not valid YAML: " + error.msg);
  }
  builder->finish();
  return builder;
}

void refuse_stray_tokens(const std::string& content) {
  refuse_pasting_marks(content);
  std::istringstream stream(content);
  YAML::Parser parser(stream);
  TreeBuilder builder;
  for (int last = -1; parser.HandleNextDocument(builder);) {
    const YAML::Mark& start = builder.start_of_document();
    if (std::exchange(last, start.pos) == start.pos)
      throw YAML::ParserException(start, "this character belongs to no list or map");
  }
}

}  // namespace cutriage::analyzer
