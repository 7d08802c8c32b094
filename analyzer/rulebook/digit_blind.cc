#include "analyzer/rulebook/digit_blind.h"

#include <fmt/format.h>

#include <bitset>
#include <cctype>
#include <map>

#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

using ByteSet = std::bitset<256>;

ByteSet bytes_matched_by(const std::string& one_character) {
  const RE2 pattern("(?s)" + one_character, pattern_options());
  ByteSet bytes;
  for (std::size_t byte = 0; byte < bytes.size(); ++byte)
    bytes[byte] = RE2::FullMatch(std::string(1, static_cast<char>(byte)), pattern);
  return bytes;
}

std::string class_of(const ByteSet& bytes) {
  std::string ranges;
  for (std::size_t first = 0; first < bytes.size(); ++first) {
    if (!bytes[first]) continue;
    std::size_t last = first;
    while (last + 1 < bytes.size() && bytes[last + 1]) ++last;
    ranges += fmt::format(R"(\x{:02x})", first);
    if (last != first) ranges += fmt::format(R"(-\x{:02x})", last);
    first = last;
  }
  return bytes.count() > 1 ? "[" + ranges + "]" : ranges;
}

BlindPattern blind_character(const std::string& character, bool may_ignore_case) {
  ByteSet bytes = bytes_matched_by(character);
  // The pattern keeps its flags, which are enough for a plain letter.
  const bool is_letter = character.size() == 1 && std::isalpha(character[0] & 0xff) != 0;
  if (may_ignore_case && !is_letter) bytes |= bytes_matched_by("(?i)" + character);
  int decimal_digits = 0;
  ByteSet zeroed;
  for (int byte = 0; byte < 256; ++byte) {
    if (!bytes[byte]) continue;
    decimal_digits += std::isdigit(byte) != 0 ? 1 : 0;
    zeroed.set(std::isxdigit(byte) != 0 ? '0' : byte);
  }
  // Vectorscan is faster for a class that leaves out little.
  if (zeroed['0'] && zeroed.count() > 1) zeroed |= bytes;
  return {zeroed.none() ? "0" : class_of(zeroed), decimal_digits % 10 != 0};
}

}  // namespace

BlindPattern blind_to_digits(const std::string& pattern) {
  // An operator, which stays; else a class, an escape or a character.
  static const RE2 next(
      R"((?s)(\(\?[-imsU]*[:)]|\{(?:0|[1-9]\d*)(?:,(?:0|[1-9]\d*)?)?\}|\\[bBAz]|[()|*+?^$])|)"
      R"((\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|\\[xpP]\{[^}]*\}|\\x..|\\[pP].|\\[0-7]{1,3}|\\.|.))",
      pattern_options());
  static const RE2 group_name(R"(\(\?P?<\w+>)");
  static const RE2 ignores_case(R"(\(\?[msU]*i)");
  thread_local std::map<std::pair<std::string, bool>, BlindPattern> known;
  const std::string whole = expand_pattern(pattern);
  if (contains(whole, R"(\Q)")) return {};
  const bool may_ignore_case = RE2::PartialMatch(whole, ignores_case);
  BlindPattern blind{.tells_digits_apart = false};
  re2::StringPiece rest = piece(whole);
  for (std::string kept, character; !rest.empty();) {
    if (rest[0] == '(' && RE2::Consume(&rest, group_name)) {
      blind.text += "(?:";
    } else if (RE2::Consume(&rest, next, &kept, &character) && character.empty()) {
      blind.text += kept;
    } else {
      const auto [entry, is_new] = known.try_emplace({character, may_ignore_case});
      if (is_new) entry->second = blind_character(character, may_ignore_case);
      blind.text += entry->second.text;
      blind.tells_digits_apart |= entry->second.tells_digits_apart;
    }
  }
  return blind;
}

}  // namespace cutriage::analyzer
