#include "analyzer/logs/lines/prefixes.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/logs/lines/line.h"
#include "lib/text/quantities.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// One automaton for any stack of the given prefixes.
std::unique_ptr<RE2> compile_stack(const std::string& alternatives) {
  RE2::Options options = pattern_options();
  options.set_longest_match(true);
  return std::make_unique<RE2>(
      expand_pattern(fmt::format("^(?:{})+", without_group_names(alternatives))), options);
}

std::size_t length_of(const RE2& pattern, std::string_view text) {
  re2::StringPiece match;
  return pattern.Match(piece(text), 0, text.size(), RE2::ANCHOR_START, &match, 1) ? match.size()
                                                                                  : 0;
}

}  // namespace

Prefixes::Prefixes(const RuleBook& book) {
  const auto add = [&](const std::vector<Snippet>& patterns, std::string alternatives) {
    for (const Snippet& pattern : patterns) {
      each_.add({"^(?:" + pattern.text + ")", pattern.place});
      alternatives += (alternatives.empty() ? "" : "|") + pattern.text;
    }
    return alternatives;
  };
  const std::string launchers = add(book.launcher_prefixes, "");
  launchers_ = compile_stack(launchers);
  all_ = compile_stack(add(book.logger_prefixes, launchers));
}

std::size_t Prefixes::length(std::string_view text) const { return length_of(*all_, text); }

std::size_t Prefixes::launchers_length(std::string_view text) const {
  return length_of(*launchers_, text);
}

std::size_t Prefixes::text_start(std::string_view line) const {
  const std::size_t start = length(line);
  const std::string_view rest = trim(line.substr(start));
  const bool is_only_a_bar = (rest.empty() || rest == nested_bar_mark) && contains(line, "%|");
  return is_only_a_bar ? launchers_length(line) : start;
}

Stream Prefixes::stream(std::string_view text) {
  Stream stream;
  text = text.substr(0, length(text));
  // The innermost launcher knows best, so a later prefix overrides an earlier one.
  const auto store = [&](const std::string& group, std::string_view value) {
    store_origin(stream.origin, group, value);
    stream.key.append(value).append("/");
  };
  const auto take_off = [&](int prefix) {
    const std::size_t size = match_groups(each_.pattern(prefix), text, store).value_or(0);
    text.remove_prefix(size);
    return size != 0;
  };
  while (!text.empty()) {
    if (std::ranges::none_of(each_.match(text), take_off)) break;
  }
  return stream;
}

bool store_origin(Origin& origin, const std::string& group, std::string_view text) {
  if (group == "host") {
    origin.host = text;
    return true;
  }
  if (group != "rank" && group != "pid") return false;
  const double number = parse_number(text).value_or(-1);
  if (number >= 0 && number < 1e9)
    (group == "rank" ? origin.rank : origin.pid) = static_cast<int>(number);
  return true;
}

}  // namespace cutriage::analyzer
