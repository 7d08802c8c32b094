#include "analyzer/rulebook/digit_blind.h"

#include <fmt/format.h>

#include <bitset>
#include <cctype>
#include <map>
#include <tuple>
#include <vector>

#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

using ByteSet = std::bitset<256>;

ByteSet bytes_matched_by(const std::string& one_character, bool ignores_case) {
  ByteSet bytes;
  if (one_character.size() == 1 && one_character != "." && !ignores_case)
    return bytes.set(one_character[0] & 0xff);
  const RE2 pattern((ignores_case ? "(?si)" : "(?s)") + one_character, pattern_options());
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

BlindPattern blind_character(const std::string& character, bool ignores_case, Digits digits) {
  const ByteSet bytes = bytes_matched_by(character, ignores_case);
  if (bytes.none()) return {"0"};
  int decimal_digits = 0;
  ByteSet zeroed;
  for (int byte = 0; byte < 256; ++byte) {
    if (!bytes[byte]) continue;
    decimal_digits += std::isdigit(byte) != 0 ? 1 : 0;
    zeroed.set((digits == Digits::hex ? std::isxdigit(byte) : std::isdigit(byte)) != 0 ? '0'
                                                                                       : byte);
  }
  // Vectorscan is faster for a class that leaves out little, and for a letter in one case. The
  // pattern keeps its flags, so that letter still stands for both.
  if (zeroed['0'] && zeroed.count() > 1) zeroed |= bytes;
  if (character.size() == 1 && zeroed.count() == 2 && std::isalpha(character[0] & 0xff) != 0)
    return {character, false};
  return {class_of(zeroed), decimal_digits % 10 != 0};
}

// `ignores_case` has an entry for the whole pattern, and one for each open group.
void follow_case(std::string_view operation, std::vector<bool>& ignores_case) {
  if (operation == ")" && ignores_case.size() > 1) ignores_case.pop_back();
  if (!operation.starts_with('(')) return;
  if (!operation.ends_with(')')) ignores_case.push_back(ignores_case.back());
  if (contains(operation, "i")) ignores_case.back() = operation.rfind('i') < operation.find('-');
}

}  // namespace

BlindPattern blind_to_digits(const std::string& pattern, Digits digits) {
  // An operator, which stays; else a class, an escape or a character.
  static const RE2 next(
      R"((?s)(\(\?[-imsU]*[:)]|\{(?:0|[1-9]\d*)(?:,(?:0|[1-9]\d*)?)?\}|\\[bBAz]|[()|*+?^$])|)"
      R"((\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|\\[xpP]\{[^}]*\}|\\x..|\\[pP].|\\[0-7]{1,3}|\\.|.))",
      pattern_options());
  static const RE2 group_name(R"(\(\?P?<\w+>)");
  thread_local std::map<std::tuple<std::string, bool, Digits>, BlindPattern> known;
  const std::string whole = expand_pattern(pattern);
  if (contains(whole, R"(\Q)")) return {};
  std::vector<bool> ignores_case{false};
  BlindPattern blind{.tells_digits_apart = false};
  re2::StringPiece rest = piece(whole);
  for (std::string kept, character; !rest.empty();) {
    if (rest[0] == '(' && RE2::Consume(&rest, group_name)) {
      blind.text += "(?:";
      follow_case("(", ignores_case);
    } else if (RE2::Consume(&rest, next, &kept, &character) && character.empty()) {
      blind.text += kept;
      follow_case(kept, ignores_case);
    } else {
      const auto [entry, is_new] = known.try_emplace({character, ignores_case.back(), digits});
      if (is_new) entry->second = blind_character(character, ignores_case.back(), digits);
      blind.text += entry->second.text;
      blind.tells_digits_apart |= entry->second.tells_digits_apart;
    }
  }
  return blind;
}

}  // namespace cutriage::analyzer
