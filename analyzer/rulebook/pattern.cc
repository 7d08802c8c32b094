#include "analyzer/rulebook/pattern.h"

#include <vector>

#include "lib/text/regex.h"

namespace cutriage::analyzer {

std::string without_group_names(std::string pattern) {
  static const RE2 group_name(R"(\(\?P<\w+>)");
  RE2::GlobalReplace(&pattern, group_name, "(?:");
  return pattern;
}

std::unique_ptr<RE2> compile_pattern(const Snippet& pattern) {
  auto compiled = std::make_unique<RE2>(expand_pattern(pattern.text), pattern_options());
  if (!compiled->ok()) throw RuleError(pattern.place, "bad pattern: " + compiled->error());
  return compiled;
}

LazyPattern::LazyPattern(Snippet source) : source_(std::move(source)) {
  if (!source_.place.built_in && !source_.place.file.empty()) get();
}

const RE2& LazyPattern::get() {
  if (!compiled_) compiled_ = compile_pattern(source_);
  return *compiled_;
}

std::optional<std::size_t> match_groups(
    const RE2& pattern, std::string_view text,
    const std::function<void(const std::string&, std::string_view)>& take) {
  std::vector<re2::StringPiece> groups(pattern.NumberOfCapturingGroups() + 1);
  if (!pattern.Match(piece(text), 0, text.size(), RE2::UNANCHORED, groups.data(),
                     static_cast<int>(groups.size()))) {
    return std::nullopt;
  }
  for (const auto& [index, name] : pattern.CapturingGroupNames()) {
    const re2::StringPiece group = groups[index];
    if (!group.empty())
      take(name.substr(0, name.find_last_not_of("0123456789") + 1), {group.data(), group.size()});
  }
  return groups[0].data() + groups[0].size() - text.data();
}

}  // namespace cutriage::analyzer
