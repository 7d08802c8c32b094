#include "analyzer/rulebook/blind_pattern.h"

#include <algorithm>
#include <map>

#include "analyzer/rulebook/pattern.h"
#include "lib/text/regex.h"

namespace cutriage::analyzer {
namespace {

// Whether it takes some digit, but not 0.
bool is_choosy(const std::string& one_character, bool may_ignore_case) {
  if (one_character.size() == 1) {
    const char character = one_character.front();
    const bool is_upper_digit = may_ignore_case && character >= 'A' && character <= 'F';
    return is_upper_digit || (character != '0' && hex_digits.find(character) != std::string::npos);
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
  // A name or a count, whose digits stay; else a class, an escape or a character.
  static const RE2 next(
      R"((?s)(\(\?P?<\w+>|\{\d+(?:,\d*)?\})|)"
      R"((\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|\\[xpP]\{[^}]*\}|\\x..|\\[pP].|\\[0-7]{1,3}|\\.|.))",
      pattern_options());
  const std::string whole = expand_pattern(pattern);
  if (whole.find(R"(\Q)") != std::string::npos) return "";
  static const RE2 ignores_case(R"(\(\?[msU]*i)");
  const bool may_ignore_case = RE2::PartialMatch(whole, ignores_case);
  std::string blind;
  re2::StringPiece rest = piece(whole);
  for (std::string kept, character; RE2::Consume(&rest, next, &kept, &character);) {
    blind += is_choosy(character, may_ignore_case) ? "(?:0|" + character + ")" : kept + character;
  }
  return blind;
}

}  // namespace cutriage::analyzer
