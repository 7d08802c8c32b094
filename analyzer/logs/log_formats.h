// All the patterns that a line is tried against, compiled once for any number of logs.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "analyzer/logs/blocks/block.h"
#include "analyzer/logs/lines/prefixes.h"
#include "analyzer/rulebook/pattern_set.h"
#include "analyzer/rulebook/rule_book.h"

namespace cutriage::analyzer {

// What the patterns make of one line.
struct LineMatches {
  struct Hit {
    std::size_t message;  // index into RuleBook::messages
    std::size_t pattern;
    bool operator==(const Hit&) const = default;
  };
  std::vector<Hit> messages;  // at most one for each kind of event: the first
  std::vector<Hit> series;
  std::vector<Hit> latest;
  std::vector<std::size_t> blocks;
  bool shows_progress = false;
  bool is_filler = false;  // blank, indented, or what tools print after a failure
  bool is_quoted = false;
  bool is_alarming = false;
  bool operator==(const LineMatches&) const = default;

  [[nodiscard]] bool is_significant() const { return !messages.empty() || !blocks.empty(); }
};

class LogFormats {
 public:
  // Throws RuleError for a bad pattern.
  explicit LogFormats(const RuleBook& book);
  LogFormats(const LogFormats&) = delete;
  LogFormats& operator=(const LogFormats&) = delete;

  [[nodiscard]] const RuleBook& book() const { return *book_; }
  [[nodiscard]] const std::vector<BlockFormat>& blocks() const { return blocks_; }

  Prefixes& prefixes() { return prefixes_; }

  // Patterns see the line without its prefixes. Valid until the next call.
  const LineMatches& match(std::string_view line, const LineStarts& starts);

  // Whether the line has no message and starts no block, and all lines that differ from it only in
  // hex digits match the same patterns.
  bool is_routine(std::string_view line, std::size_t prefix_length);

  std::vector<Event> events_of(const LineMatches::Hit& hit, const Line& line);
  // Adds the fields that the message's details find in `text` and that `event` lacks.
  bool add_details(std::size_t message, std::string_view text, Event& event);

  // The patterns that lines are searched for all at once.
  [[nodiscard]] std::vector<std::string_view> patterns() const { return set_.texts(); }
  // The patterns that no line has matched so far.
  [[nodiscard]] std::vector<const Snippet*> unused_patterns() const;

 private:
  struct CompiledMessage {
    std::vector<std::size_t> patterns;  // their numbers in the set
    std::optional<LazyPattern> unless;
    std::optional<bool> unless_tells_digits_apart;
    std::vector<LazyPattern> details;
  };

  void find_matches(std::string_view line, std::string_view text, std::span<const int> candidates);
  bool depends_on_digits(std::span<const int> candidates);
  [[nodiscard]] unsigned kind_bit(std::size_t number) const;
  void add_hit(std::size_t number, std::string_view line);
  bool is_excepted(std::size_t message, std::string_view line);

  const RuleBook* book_;
  std::vector<BlockFormat> blocks_;
  Prefixes prefixes_;
  PatternSet set_;
  std::vector<LineMatches::Hit> hits_;  // by number in the set; then come blocks and kinds of line
  std::vector<bool> used_;
  std::vector<CompiledMessage> messages_;
  LineMatches matches_;
  ByShape<LineMatches> known_;
};

}  // namespace cutriage::analyzer
