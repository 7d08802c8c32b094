#include "analyzer/knowledge/blind_pattern.h"

#include "analyzer/knowledge/pattern.h"

namespace cutriage::analyzer {
namespace {

bool matches_some_digit(const std::string& one_character) {
  return RE2::PartialMatch("0123456789", RE2(one_character, pattern_options()));
}

}  // namespace

std::string blind_to_digits(const std::string& pattern) {
  // A name or a count, whose digits stay; else a class, an escape or a character.
  static const RE2 next(
      R"((?s)(\(\?P?<\w+>|\{\d+(?:,\d*)?\})|)"
      R"((\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|\\[xpP]\{[^}]*\}|\\x..|\\[0-7]{1,3}|\\.|.))",
      pattern_options());
  const std::string whole = expand_pattern(pattern);
  if (whole.find(R"(\Q)") != std::string::npos) return "";
  std::string blind;
  re2::StringPiece rest = piece(whole);
  for (std::string kept, character; RE2::Consume(&rest, next, &kept, &character);) {
    const bool is_choosy =
        character.find_first_of("0123456789") != std::string::npos && matches_some_digit(character);
    blind += is_choosy ? "(?:0|" + character + ")" : kept + character;
  }
  return blind;
}

}  // namespace cutriage::analyzer
