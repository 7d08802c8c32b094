#include "analyzer/knowledge/pattern.h"

#include <array>

namespace cutriage::analyzer {

RE2::Options pattern_options() {
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  return options;
}

std::string expand_pattern(std::string pattern) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 2> shorthands{{
      {"{size}",
       R"((?:\d+(?:,\d\d\d)*(?:\.\d+)?(?:e\+?\d+)? ?(?:[KkMGTPE]i?[Bb]?\b|[Bb]ytes?\b|B\b)?))"},
      {"{number}", R"((?:[-+]?(?:\d+\.?\d*(?:[eE][-+]?\d+)?|(?i:nan|inf)\b)))"},
  }};
  for (const auto& [name, expansion] : shorthands) {
    for (std::size_t at = 0; (at = pattern.find(name, at)) != std::string::npos;) {
      pattern.replace(at, name.size(), expansion);
    }
  }
  return pattern;
}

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

LazyPattern::LazyPattern(Snippet source) : source_(std::move(source)), literals_(source_.text) {
  if (!source_.place.built_in && !source_.place.file.empty()) get();
}

const RE2& LazyPattern::get() {
  if (!compiled_) compiled_ = compile_pattern(source_);
  return *compiled_;
}

bool LazyPattern::is_in(std::string_view text, const Haystack& haystack) {
  return literals_.are_in(haystack) && RE2::PartialMatch(piece(text), get());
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
