// What launchers, log collectors and loggers put in front of a line: see rules/lines.yaml.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/model/evidence.h"
#include "analyzer/rulebook/pattern_set.h"
#include "lib/text/regex.h"

namespace cutriage::analyzer {

// The process that printed a line, as far as its prefixes tell.
struct Stream {
  std::string key;  // the same for all its lines
  Origin origin;
};

// Where the parts of a line start.
struct LineStarts {
  std::size_t text = 0;    // a progress bar is a prefix only if something follows it
  std::size_t logged = 0;  // after the prefixes of launchers
  std::size_t after_prefixes = 0;
  // All lines of this shape have these starts. `no_shape` if their digits may matter.
  std::uint64_t shape = no_shape;
};

class Prefixes {
 public:
  // Throws RuleError for a bad pattern.
  explicit Prefixes(const RuleBook& book);

  LineStarts starts_of(std::string_view line);
  // The length of all the prefixes at the start of `text`, and of those before the first logger's.
  std::size_t length(std::string_view text);
  std::size_t launchers_length(std::string_view text);

  // Valid until the next call.
  const Stream& stream(std::string_view line, const LineStarts& starts);

  // The patterns that stream() tries.
  [[nodiscard]] std::vector<std::string_view> patterns() const { return each_.texts(); }

 private:
  // What a named group of a prefix has matched.
  struct Group {
    std::string name;
    std::size_t start;
    std::size_t size;
  };

  const LineStarts* known_starts(std::string_view line);
  LineStarts find_starts(std::string_view line);
  bool may_depend_on_digits(std::string_view line);
  std::vector<Group> groups_in(std::string_view prefixes);

  PatternSet each_;
  std::string launcher_patterns_;
  std::string all_patterns_;
  std::unique_ptr<RE2> launchers_;
  std::unique_ptr<RE2> all_;
  std::unique_ptr<RE2> up_to_telling_digits_;
  ByShape<std::optional<LineStarts>> starts_;  // empty for a shape that has come only once
  ByShape<std::vector<Group>> groups_;         // by the shape of the prefixes alone
  Stream stream_;
};

// For the groups rank, pid and host, stores the text in `origin`. False for any other group.
bool store_origin(Origin& origin, const std::string& group, std::string_view text);

}  // namespace cutriage::analyzer
