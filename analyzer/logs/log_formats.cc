#include "analyzer/logs/log_formats.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analyzer/rulebook/pattern.h"
#include "analyzer/rulebook/prepared_rules.h"
#include "lib/text/regex.h"

namespace cutriage::analyzer {
namespace {

// A field keeps its first value. Returns where the match ends.
std::optional<std::size_t> store_groups(const RuleBook& book, const RE2& pattern,
                                        std::string_view text, Event& event) {
  constexpr std::size_t longest_value = 2000;
  return match_groups(pattern, text, [&](const std::string& name, std::string_view value) {
    const FieldDeclaration* field = find_field(book, event.kind, name);
    if (field == nullptr || store_origin(event.origin, name, value)) return;
    if (auto parsed = parse_value(field->type, value.substr(0, longest_value))) {
      event.fields.try_emplace(name, std::move(*parsed));
    }
  });
}

void check_groups(const RuleBook& book, const Message& message, const Snippet& pattern) {
  if (pattern.place.built_in && !prepared_rules.files.empty()) return;  // the build has done it
  static const RE2 group(R"(\(\?P<(\w+?)\d*>)");
  re2::StringPiece rest = pattern.text;
  for (std::string name; RE2::FindAndConsume(&rest, group, &name);) {
    if (find_field(book, message.event, name) != nullptr) continue;
    throw RuleError(pattern.place,
                    fmt::format("event '{}' has no field '{}'", message.event, name));
  }
}

unsigned bit_of(LineKind kind) { return 1U << static_cast<unsigned>(kind); }

}  // namespace

LogFormats::LogFormats(const RuleBook& book)
    : book_(&book), blocks_(all_block_formats()), prefixes_(book) {
  messages_.reserve(book.messages.size());
  for (std::size_t index = 0; index < book.messages.size(); ++index) {
    const Message& message = book.messages[index];
    CompiledMessage& compiled = messages_.emplace_back();
    for (const Snippet& pattern : message.patterns) {
      check_groups(book, message, pattern);
      hits_.push_back({index, compiled.patterns.size()});
      compiled.patterns.push_back(set_.add(pattern));
    }
    for (const Snippet& detail : message.details) {
      check_groups(book, message, detail);
      compiled.details.emplace_back(detail);
    }
    if (message.unless) compiled.unless.emplace(*message.unless);
  }
  used_.resize(hits_.size());
  for (const BlockFormat& block : blocks_) set_.add({block.start});
  for (const LinePattern& each : book.line_patterns) set_.add(each.pattern);
}

const LineMatches& LogFormats::match(std::string_view line, const LineStarts& starts) {
  if (const LineMatches* known = known_.find(starts.shape)) return *known;
  const std::string_view text = line.substr(starts.text);
  const std::vector<int>& candidates = set_.candidates(text);
  find_matches(line, text, candidates);
  if (starts.shape != no_shape && !depends_on_digits(candidates))
    known_.keep(starts.shape, matches_);
  return matches_;
}

// 0 for the pattern of a message or a block.
unsigned LogFormats::kind_bit(std::size_t number) const {
  const std::size_t first_kind = hits_.size() + blocks_.size();
  return number < first_kind ? 0 : bit_of(book_->line_patterns[number - first_kind].kind);
}

bool LogFormats::depends_on_digits(std::span<const int> candidates) {
  unsigned certain_kinds = 0;
  unsigned possible_kinds = 0;
  for (const int number : candidates) {
    const bool tells_digits_apart = set_.tells_digits_apart(number);
    if (tells_digits_apart && kind_bit(number) == 0) return true;
    (tells_digits_apart ? possible_kinds : certain_kinds) |= kind_bit(number);
    if (std::cmp_greater_equal(number, hits_.size())) continue;
    CompiledMessage& message = messages_[hits_[number].message];
    if (!message.unless) continue;
    if (!message.unless_tells_digits_apart) {
      message.unless_tells_digits_apart =
          blind_to_digits(message.unless->source().text, Digits::decimal).tells_digits_apart;
    }
    if (*message.unless_tells_digits_apart) return true;
  }
  return (possible_kinds & ~certain_kinds) != 0;
}

void LogFormats::find_matches(std::string_view line, std::string_view text,
                              std::span<const int> candidates) {
  matches_.messages.clear();
  matches_.series.clear();
  matches_.latest.clear();
  matches_.blocks.clear();
  unsigned kinds = 0;
  for (const int number : candidates) {
    if ((kinds & kind_bit(number)) != 0 || !set_.is_match(number, text)) continue;
    if (std::cmp_less(number, hits_.size())) {
      add_hit(number, line);
    } else if (kind_bit(number) == 0) {
      matches_.blocks.push_back(number - hits_.size());
    } else {
      kinds |= kind_bit(number);
    }
  }
  const auto is = [&](LineKind kind) { return (kinds & bit_of(kind)) != 0; };
  if (is(LineKind::code)) matches_.messages.clear();
  if (is(LineKind::code) || is(LineKind::aftermath)) matches_.latest.clear();
  matches_.shows_progress = is(LineKind::progress) && !is(LineKind::aftermath);
  matches_.is_filler =
      is(LineKind::aftermath) || text.empty() || text.front() == ' ' || text.front() == '\t';
  matches_.is_quoted = is(LineKind::quoted);
  matches_.is_alarming = is(LineKind::alarming) && !is(LineKind::aftermath) &&
                         !is(LineKind::quoted) && !is(LineKind::code);
}

bool LogFormats::is_routine(std::string_view line, std::size_t prefix_length) {
  const auto is_significant = [&](std::size_t number) {
    if (number >= hits_.size()) return number < hits_.size() + blocks_.size();
    const Message& message = book_->messages[hits_[number].message];
    return !message.series && !message.latest;
  };
  const std::string_view text = line.substr(prefix_length);
  const std::vector<int>& matched = set_.match(text);
  return std::ranges::none_of(matched, is_significant) &&
         set_.candidates_for_any_hex_digits(text) == matched &&
         // With other hex digits, what was a prefix may no longer be one, so try the whole line.
         std::ranges::none_of(set_.candidates_for_any_hex_digits(line), is_significant);
}

void LogFormats::add_hit(std::size_t number, std::string_view line) {
  used_[number] = true;
  const LineMatches::Hit hit = hits_[number];
  const Message& message = book_->messages[hit.message];
  std::vector<LineMatches::Hit>& hits = message.series   ? matches_.series
                                        : message.latest ? matches_.latest
                                                         : matches_.messages;
  const auto same_event = [&](const LineMatches::Hit& other) {
    return book_->messages[other.message].event == message.event;
  };
  // A series may be on every line, so its `unless` is not tried until the line is sampled.
  if (std::ranges::none_of(hits, same_event) && (message.series || !is_excepted(hit.message, line)))
    hits.push_back(hit);
}

bool LogFormats::is_excepted(std::size_t message, std::string_view line) {
  auto& unless = messages_[message].unless;
  return unless && RE2::PartialMatch(piece(line), unless->get());
}

std::vector<Event> LogFormats::events_of(const LineMatches::Hit& hit, const Line& line) {
  constexpr std::size_t most_on_a_line = 64;
  const Message& message = book_->messages[hit.message];
  const RE2& pattern = set_.pattern(messages_[hit.message].patterns[hit.pattern]);
  std::vector<Event> events;
  if (message.series && is_excepted(hit.message, line.logged)) return events;
  std::string_view rest = line.text;
  while (events.size() < (message.every ? most_on_a_line : 1)) {
    Event event = event_at(message.event, line);
    const auto end = store_groups(*book_, pattern, rest, event);
    if (!end) break;
    rest.remove_prefix(*end);
    add_details(hit.message, line.logged, event);
    event.fields.insert(message.constants.begin(), message.constants.end());
    events.push_back(std::move(event));
  }
  return events;
}

bool LogFormats::add_details(std::size_t message, std::string_view text, Event& event) {
  const std::size_t before = event.fields.size();
  for (LazyPattern& detail : messages_[message].details)
    store_groups(*book_, detail.get(), text, event);
  return event.fields.size() > before;
}

std::vector<const Snippet*> LogFormats::unused_patterns() const {
  std::vector<const Snippet*> unused;
  for (std::size_t number = 0; number < hits_.size(); ++number) {
    const LineMatches::Hit hit = hits_[number];
    if (!used_[number]) unused.push_back(&book_->messages[hit.message].patterns[hit.pattern]);
  }
  return unused;
}

}  // namespace cutriage::analyzer
