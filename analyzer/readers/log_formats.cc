#include "analyzer/readers/log_formats.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "analyzer/evidence/quantities.h"
#include "analyzer/knowledge/pattern.h"
#include "analyzer/readers/pattern_set.h"

namespace cutriage::analyzer {
namespace {

struct CompiledMessage {
  std::vector<std::size_t> patterns;  // their numbers in the set
  std::optional<LazyPattern> unless;
  std::deque<LazyPattern> details;
};

// The groups rank, pid and host say whose event it is.
bool store_origin(Origin& origin, const std::string& name, std::string_view text) {
  if (name == "host") {
    origin.host = text;
  } else if (name == "rank" || name == "pid") {
    const double number = parse_number(text).value_or(-1);
    if (number >= 0 && number < 1e9)
      (name == "rank" ? origin.rank : origin.pid) = static_cast<int>(number);
  } else {
    return false;
  }
  return true;
}

bool store_groups(const RuleBook& book, const RE2& pattern, std::string_view text, Event& event) {
  bool added = false;
  match_groups(pattern, text, [&](const std::string& name, std::string_view value) {
    const FieldDeclaration* field = find_field(book, event.kind, name);
    if (field == nullptr || store_origin(event.origin, name, value)) return;
    if (auto parsed = parse_value(field->type, value)) {
      added = event.fields.try_emplace(name, std::move(*parsed)).second || added;
    }
  });
  return added;
}

void check_groups(const RuleBook& book, const Message& message, const Snippet& pattern) {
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
  std::vector<LineMatches::Hit> hits;  // by number in the set; the blocks' patterns follow
  std::vector<bool> used;
  std::deque<CompiledMessage> messages;
};

LogFormats::LogFormats(const RuleBook& book)
    : book_(&book), blocks_(all_block_formats()), compiled_(std::make_unique<Compiled>()) {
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
  compiled_->set.compile();
}

LogFormats::~LogFormats() = default;

const LineMatches& LogFormats::match(std::string_view text) {
  matches_.messages.clear();
  matches_.blocks.clear();
  for (const std::size_t number : compiled_->set.match(text)) {
    if (number >= compiled_->hits.size()) {
      matches_.blocks.push_back(number - compiled_->hits.size());
      continue;
    }
    compiled_->used[number] = true;
    const LineMatches::Hit hit = compiled_->hits[number];
    const auto same_event = [&](const LineMatches::Hit& other) {
      return book_->messages[other.message].event == book_->messages[hit.message].event;
    };
    if (std::ranges::any_of(matches_.messages, same_event)) continue;
    auto& unless = compiled_->messages[hit.message].unless;
    if (!unless || !RE2::PartialMatch(text, unless->get())) matches_.messages.push_back(hit);
  }
  return matches_;
}

Event LogFormats::event_of(const LineMatches::Hit& hit, const Line& line) {
  const Message& message = book_->messages[hit.message];
  Event event = event_at(message.event, line);
  const std::size_t number = compiled_->messages[hit.message].patterns[hit.pattern];
  store_groups(*book_, compiled_->set.pattern(number), line.text, event);
  add_details(hit.message, line.text, event);
  event.fields.insert(message.constants.begin(), message.constants.end());
  return event;
}

bool LogFormats::add_details(std::size_t message, std::string_view text, Event& event) {
  bool added = false;
  for (LazyPattern& detail : compiled_->messages[message].details) {
    added = store_groups(*book_, detail.get(), text, event) || added;
  }
  return added;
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
