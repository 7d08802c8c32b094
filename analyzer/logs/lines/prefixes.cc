#include "analyzer/logs/lines/prefixes.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/logs/lines/line.h"
#include "lib/text/quantities.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// One automaton for any stack of the given prefixes, compiled on first use.
std::size_t length_of_stack(std::unique_ptr<RE2>& stack, const std::string& alternatives,
                            std::string_view text) {
  if (!stack) {
    RE2::Options options = pattern_options();
    options.set_longest_match(true);
    stack = std::make_unique<RE2>(expand_pattern(fmt::format("^(?:{})+", alternatives)), options);
  }
  re2::StringPiece match;
  return stack->Match(piece(text), 0, text.size(), RE2::ANCHOR_START, &match, 1) ? match.size() : 0;
}

}  // namespace

Prefixes::Prefixes(const RuleBook& book) {
  const auto add = [&](const std::vector<Snippet>& patterns, std::string alternatives) {
    for (const Snippet& pattern : patterns) {
      each_.add({"^(?:" + pattern.text + ")", pattern.place});
      alternatives += (alternatives.empty() ? "" : "|") + without_group_names(pattern.text);
    }
    return alternatives;
  };
  launcher_patterns_ = add(book.launcher_prefixes, "");
  all_patterns_ = add(book.logger_prefixes, launcher_patterns_);
}

std::size_t Prefixes::length(std::string_view text) {
  const LineStarts* known = known_starts(text);
  return known != nullptr ? known->after_prefixes : length_of_stack(all_, all_patterns_, text);
}

std::size_t Prefixes::launchers_length(std::string_view text) {
  const LineStarts* known = known_starts(text);
  return known != nullptr ? known->logged : length_of_stack(launchers_, launcher_patterns_, text);
}

LineStarts Prefixes::starts_of(std::string_view line) {
  const LineStarts* known = known_starts(line);
  return known != nullptr ? *known : find_starts(line);
}

// A line with a unique name in it never repeats, so only a second occurrence is examined.
const LineStarts* Prefixes::known_starts(std::string_view line) {
  const std::uint64_t shape = digit_blind_shape(line);
  std::optional<LineStarts>* known = starts_.find(shape);
  if (known == nullptr) {
    starts_.keep(shape, std::nullopt);
    return nullptr;
  }
  if (!*known) {
    *known = find_starts(line);
    if (!may_depend_on_digits(line)) (*known)->shape = shape;
  }
  return (*known)->shape != no_shape ? &**known : nullptr;
}

LineStarts Prefixes::find_starts(std::string_view line) {
  LineStarts starts{.after_prefixes = length_of_stack(all_, all_patterns_, line)};
  if (starts.after_prefixes != 0)
    starts.logged = length_of_stack(launchers_, launcher_patterns_, line);
  const std::string_view rest = trim(line.substr(starts.after_prefixes));
  const bool is_only_a_bar = (rest.empty() || rest == nested_bar_mark) && contains(line, "%|");
  starts.text = is_only_a_bar ? starts.logged : starts.after_prefixes;
  return starts;
}

// Whether some prefixes lead up to one that tells digits apart, and that could match.
bool Prefixes::may_depend_on_digits(std::string_view line) {
  if (!up_to_telling_digits_) {
    std::string telling = R"([^\x00-\xff])";
    for (int number = 0; const std::string_view pattern : each_.texts()) {
      if (!each_.tells_digits_apart(number++)) continue;
      telling += "|" + blind_to_digits(std::string(pattern.substr(1)), Digits::decimal).text;
    }
    up_to_telling_digits_ = std::make_unique<RE2>(
        expand_pattern(fmt::format("^(?:{})*(?:{})", all_patterns_, telling)), pattern_options());
  }
  thread_local std::string room;
  return !up_to_telling_digits_->ok() ||
         RE2::PartialMatch(piece(converted<zero_decimal_digits>(line, room)),
                           *up_to_telling_digits_);
}

std::vector<Prefixes::Group> Prefixes::groups_in(std::string_view prefixes) {
  std::vector<Group> groups;
  std::string_view rest = prefixes;
  const auto store = [&](const std::string& name, std::string_view value) {
    groups.push_back(
        {name, static_cast<std::size_t>(value.data() - prefixes.data()), value.size()});
  };
  const auto take_off = [&](int prefix) {
    const std::size_t size = match_groups(each_.pattern(prefix), rest, store).value_or(0);
    rest.remove_prefix(size);
    return size != 0;
  };
  while (!rest.empty()) {
    if (std::ranges::none_of(each_.match(rest), take_off)) break;
  }
  return groups;
}

const Stream& Prefixes::stream(std::string_view line, const LineStarts& starts) {
  constexpr std::size_t most_kept_groups = 8;
  stream_.key.clear();
  stream_.origin = {};
  const std::string_view prefixes = line.substr(0, starts.after_prefixes);
  if (prefixes.empty()) return stream_;
  const std::uint64_t shape = starts.shape == no_shape ? no_shape : digit_blind_shape(prefixes);
  const std::vector<Group>* known = groups_.find(shape);
  const std::vector<Group> found = known != nullptr ? std::vector<Group>() : groups_in(prefixes);
  if (known == nullptr && found.size() <= most_kept_groups) groups_.keep(shape, found);
  // The innermost launcher knows best, so a later prefix overrides an earlier one.
  for (const Group& group : known != nullptr ? *known : found) {
    const std::string_view value = prefixes.substr(group.start, group.size);
    store_origin(stream_.origin, group.name, value);
    stream_.key.append(value).append("/");
  }
  return stream_;
}

bool store_origin(Origin& origin, const std::string& group, std::string_view text) {
  if (group == "host") {
    origin.host = text;
    return true;
  }
  if (group != "rank" && group != "pid") return false;
  const std::optional<std::uint64_t> plain = whole_number(text);
  const double number = plain ? static_cast<double>(*plain) : parse_number(text).value_or(-1);
  if (number >= 0 && number < 1e9)
    (group == "rank" ? origin.rank : origin.pid) = static_cast<int>(number);
  return true;
}

}  // namespace cutriage::analyzer
