#include "analyzer/logs/log_formats.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "analyzer/logs/pattern_set.h"
#include "analyzer/rulebook/pattern.h"
#include "analyzer/rulebook/prepared_rules.h"
#include "lib/text/regex.h"

namespace cutriage::analyzer {
namespace {

struct CompiledMessage {
  std::vector<std::size_t> patterns;  // their numbers in the set
  std::optional<LazyPattern> unless;
  std::deque<LazyPattern> details;
};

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
  if (pattern.place.built_in && !prepared_rules.patterns.empty()) return;  // the build has done it
  static const RE2 group(R"(\(\?P<(\w+?)\d*>)");
  re2::StringPiece rest = pattern.text;
  for (std::string name; RE2::FindAndConsume(&rest, group, &name);) {
    if (find_field(book, message.event, name) != nullptr) continue;
    throw RuleError(pattern.place,
                    fmt::format("event '{}' has no field '{}'", message.event, name));
  }
}

}  // namespace

struct LogFormats::Compiled {
  PatternSet set;
  std::vector<LineMatches::Hit> hits;  // by number in the set; then come blocks, progress and code
  std::vector<bool> used;
  const std::vector<int>* matched = nullptr;  // by the last line
  std::deque<CompiledMessage> messages;
};

LogFormats::LogFormats(const RuleBook& book)
    : book_(&book),
      blocks_(all_block_formats()),
      prefixes_(book),
      compiled_(std::make_unique<Compiled>()) {
  for (std::size_t index = 0; index < book.messages.size(); ++index) {
    const Message& message = book.messages[index];
    CompiledMessage& compiled = compiled_->messages.emplace_back();
    for (const Snippet& pattern : message.patterns) {
      check_groups(book, message, pattern);
      compiled_->hits.push_back({index, compiled.patterns.size()});
      compiled.patterns.push_back(compiled_->set.add(pattern));
    }
    for (const Snippet& detail : message.details) {
      check_groups(book, message, detail);
      compiled.details.emplace_back(detail);
    }
    if (message.unless) compiled.unless.emplace(*message.unless);
  }
  compiled_->used.resize(compiled_->hits.size());
  for (const BlockFormat& block : blocks_) compiled_->set.add({block.start});
  for (const Snippet& pattern : book.progress_patterns) compiled_->set.add(pattern);
  for (const Snippet& pattern : book.code_patterns) compiled_->set.add(pattern);
}

LogFormats::~LogFormats() = default;

const LineMatches& LogFormats::match(std::string_view line, std::size_t prefix_length) {
  matches_.messages.clear();
  matches_.series.clear();
  matches_.blocks.clear();
  matches_.shows_progress = false;
  const std::size_t first_block = compiled_->hits.size();
  const std::size_t first_progress = first_block + blocks_.size();
  compiled_->matched = &compiled_->set.match(line.substr(prefix_length));
  for (const std::size_t number : *compiled_->matched) {
    if (number >= first_progress + book_->progress_patterns.size()) {
      matches_.messages.clear();  // quoted source code, which speaks of errors that did not happen
    } else if (number >= first_progress) {
      matches_.shows_progress = true;
    } else if (number >= first_block) {
      matches_.blocks.push_back(number - first_block);
    } else {
      add_hit(number, line);
    }
  }
  return matches_;
}

bool LogFormats::is_routine(std::string_view zeroed, std::size_t prefix_length) {
  const std::vector<LineMatches::Hit>& hits = compiled_->hits;
  const auto is_news = [&](std::size_t number) {
    return number < hits.size() ? !book_->messages[hits[number].message].series
                                : number < hits.size() + blocks_.size();
  };
  return std::ranges::none_of(*compiled_->matched, is_news) &&
         compiled_->set.match_any_digits(zeroed.substr(prefix_length)) == *compiled_->matched &&
         // With letters for its digits, the prefix may be none.
         std::ranges::none_of(compiled_->set.match_any_digits(zeroed), is_news);
}

std::vector<std::string> LogFormats::patterns() const { return compiled_->set.texts(); }

void LogFormats::add_hit(std::size_t number, std::string_view line) {
  compiled_->used[number] = true;
  const LineMatches::Hit hit = compiled_->hits[number];
  const Message& message = book_->messages[hit.message];
  std::vector<LineMatches::Hit>& hits = message.series ? matches_.series : matches_.messages;
  const auto same_event = [&](const LineMatches::Hit& other) {
    return book_->messages[other.message].event == message.event;
  };
  // A series may be on every line, so its exceptions wait until the line is sampled.
  if (std::ranges::none_of(hits, same_event) && (message.series || !is_excepted(hit.message, line)))
    hits.push_back(hit);
}

bool LogFormats::is_excepted(std::size_t message, std::string_view line) {
  auto& unless = compiled_->messages[message].unless;
  return unless && RE2::PartialMatch(piece(line), unless->get());
}

std::vector<Event> LogFormats::events_of(const LineMatches::Hit& hit, const Line& line) {
  constexpr std::size_t most_on_a_line = 64;
  const Message& message = book_->messages[hit.message];
  const RE2& pattern =
      compiled_->set.pattern(compiled_->messages[hit.message].patterns[hit.pattern]);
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
  for (LazyPattern& detail : compiled_->messages[message].details)
    store_groups(*book_, detail.get(), text, event);
  return event.fields.size() > before;
}

std::vector<const Snippet*> LogFormats::unused_patterns() const {
  std::vector<const Snippet*> unused;
  for (std::size_t number = 0; number < compiled_->hits.size(); ++number) {
    const LineMatches::Hit hit = compiled_->hits[number];
    if (!compiled_->used[number])
      unused.push_back(&book_->messages[hit.message].patterns[hit.pattern]);
  }
  return unused;
}

}  // namespace cutriage::analyzer
