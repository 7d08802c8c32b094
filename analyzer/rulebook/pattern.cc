#include "analyzer/rulebook/pattern.h"

#include <algorithm>
#include <map>

#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// Whether a pattern for one character matches some digit, but not 0.
bool needs_nonzero_digit(const std::string& one_character, bool may_ignore_case) {
  if (one_character.size() == 1) {
    const char character = one_character.front();
    const bool is_upper_digit = may_ignore_case && character >= 'A' && character <= 'F';
    return is_upper_digit || (character != '0' && contains(hex_digits, {&character, 1}));
  }
  thread_local std::map<std::pair<std::string, bool>, bool> known;
  const auto [entry, is_new] = known.try_emplace({one_character, may_ignore_case});
  if (!is_new) return entry->second;
  const RE2 exact(one_character, pattern_options());
  const RE2 any_case((may_ignore_case ? "(?i)" : "") + one_character, pattern_options());
  const auto takes = [&](const char& digit) {
    return RE2::FullMatch({&digit, 1}, exact) || RE2::FullMatch({&digit, 1}, any_case);
  };
  return entry->second = !takes('0') && std::ranges::any_of(hex_digits, takes);
}

}  // namespace

std::string blind_to_digits(const std::string& pattern) {
  // A group's name or a repeat count, whose digits stay; else a class, an escape or a character.
  static const RE2 next(
      R"((?s)(\(\?P?<\w+>|\{\d+(?:,\d*)?\})|)"
      R"((\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|\\[xpP]\{[^}]*\}|\\x..|\\[pP].|\\[0-7]{1,3}|\\.|.))",
      pattern_options());
  const std::string whole = expand_pattern(pattern);
  if (contains(whole, R"(\Q)")) return "";
  static const RE2 ignores_case(R"(\(\?[msU]*i)");
  const bool may_ignore_case = RE2::PartialMatch(whole, ignores_case);
  std::string blind;
  re2::StringPiece rest = piece(whole);
  for (std::string kept, character; RE2::Consume(&rest, next, &kept, &character);) {
    blind += needs_nonzero_digit(character, may_ignore_case) ? "(?:0|" + character + ")"
                                                             : kept + character;
  }
  return blind;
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
