#include "analyzer/verdict/wording.h"

#include "lib/text/regex.h"

namespace cutriage::analyzer {
namespace {

std::string first_matches(std::string_view text, const RE2& word, int most,
                          std::string_view except) {
  static const RE2 varying(
      "(?i:[kmgtp]?i?b|bytes?|[mun]?s|sec(?:ond)?s?|min(?:ute)?s?|hours?|nan|inf|true|false|[ap]m)|"
      "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Mon|Tue|Wed|Thu|Fri|Sat|Sun|[a-f]{8,}",
      pattern_options());
  re2::StringPiece rest = piece(text);
  std::string result;
  for (std::string each; most > 0 && RE2::FindAndConsume(&rest, word, &each);) {
    if (each.empty() || each == except || RE2::FullMatch(each, varying)) continue;
    result.append(each) += ' ';
    --most;
  }
  return result;
}

}  // namespace

std::string wording_of(std::string_view message, std::string_view host) {
  static const RE2 data(R"(\B'[^']*'|"[^"]*"|\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}|<[^<>]*>)",
                        pattern_options());
  // The word after "host" or "node" is a name, whatever it looks like.
  static const RE2 named(R"((?i)\b(host|node|user)\W+\S+)", pattern_options());
  static const RE2 word(R"(([A-Za-z_\x80-\xff]+)[.,:;!?]*(?:\s|$)|\S+)", pattern_options());
  std::string text(message);
  RE2::GlobalReplace(&text, data, " ");
  RE2::GlobalReplace(&text, named, "\\1");
  return first_matches(text, word, 8, host);
}

std::string names_in(std::string_view message) {
  // What comes before the source file is the program's name, or a logger's time.
  static const RE2 noise(R"(^.*?[\s/](\w+\.\w+:\d+)|\S*/)", pattern_options());
  static const RE2 name(R"(\d\w*|([A-Za-z_]\w*))", pattern_options());
  static const RE2 values(R"(\([^()]* vs\.? [^()]*\).*)", pattern_options());
  std::string text(message);
  RE2::GlobalReplace(&text, noise, "\\1");
  RE2::Replace(&text, values, "");
  return first_matches(text, name, 16, "");
}

}  // namespace cutriage::analyzer
