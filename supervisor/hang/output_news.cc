#include "supervisor/hang/output_news.h"

#include <algorithm>
#include <utility>

#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::supervisor::hang {
namespace {

constexpr std::size_t most_known_lines = 256;

std::string all_matches(std::string_view text, const RE2& pattern) {
  std::string matches;
  re2::StringPiece rest = piece(text);
  for (std::string match; RE2::FindAndConsume(&rest, pattern, &match);) matches += match + ' ';
  return matches;
}

}  // namespace

News OutputNews::read_line(std::string text, bool is_redrawn) {
  static const RE2 no_news(R"(\d+:\d\d(?::\d\d)?(?:[.,]\d+)?|\b1\d{9}(?:\d{3}){0,3}\b(?:\.\d+)?)"
                           R"(|[\d.?]+ ?(?:[A-Za-z]*/s\b|s/[A-Za-z]+))"
                           R"(|[\d.]+ ?(?:ms|s|secs?|seconds?|mins?|minutes?)\b)",
                           pattern_options());
  static const RE2 word(R"(([A-Za-z]+))", pattern_options());
  static const RE2 number(R"((\d+(?:\.\d+)?))", pattern_options());
  static const RE2 step(R"((?i)(?:step|iter|iteration|epoch|batch|loss)\W{0,4}([\d.]+))",
                        pattern_options());
  // As in "3/10", "1.2M/40M", " 30%" and "17it [".
  static const RE2 bar_step(R"(([\d.]+) ?(?:[A-Za-z]* ?/ ?\d|%|[A-Za-z]* \[))", pattern_options());

  RE2::GlobalReplace(&text, no_news, " ");
  if (lines_.size() > most_known_lines) lines_.clear();
  const auto [place, is_new] = lines_.try_emplace(all_matches(text, word));
  Line& line = place->second;
  const std::string steps =
      all_matches(text, step) + (is_redrawn ? all_matches(text, bar_step) : "");
  const bool has_stepped = std::exchange(line.steps, steps) != steps;

  bool has_counted = false;
  std::size_t position = 0;
  for (const std::string& each : split_copy(all_matches(text, number), " ")) {
    const auto value = whole_number(each);
    if (!value) continue;
    if (position == line.integers.size()) line.integers.push_back({*value});
    Integer& integer = line.integers[position++];
    const std::uint64_t last = std::exchange(integer.last, *value);
    if (*value < last) ++integer.falls;
    if (*value > last) has_counted |= ++integer.rises > 2 * integer.falls;
  }
  if (is_new || has_stepped) return News::fresh;
  if (has_counted) return News::count;
  return is_redrawn ? News::redraw : News::repeat;
}

News OutputNews::read(std::string_view text) {
  static const RE2 escape(R"(\x1b\[[\d;?]*[A-Za-z])", pattern_options());
  static const RE2 telling(R"([A-Za-z\d])", pattern_options());
  if (text.empty()) return News::none;
  std::string plain = replace_all(std::string(text), "\r\n", "\n");
  RE2::GlobalReplace(&plain, escape, "");
  News news = contains(plain, "\r") ? News::redraw : News::repeat;
  for (const std::string_view line : split(plain, '\n')) {
    for (const std::string_view part : split(line, '\r')) {
      if (RE2::PartialMatch(piece(part), telling))
        news = std::max(news, read_line(std::string(part), contains(line, "\r")));
    }
  }
  return news;
}

}  // namespace cutriage::supervisor::hang
