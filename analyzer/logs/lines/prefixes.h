// What launchers, log collectors and loggers put in front of a line: see rules/lines.yaml.
#pragma once

#include <cstddef>
#include <memory>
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

class Prefixes {
 public:
  // Throws RuleError for a bad pattern.
  explicit Prefixes(const RuleBook& book);

  // The length of all the prefixes at the start of `text`, and of those before the first logger's.
  [[nodiscard]] std::size_t length(std::string_view text) const;
  [[nodiscard]] std::size_t launchers_length(std::string_view text) const;

  // Where the line's own text starts. A progress bar is a prefix only if something follows it.
  [[nodiscard]] std::size_t text_start(std::string_view line) const;

  Stream stream(std::string_view text);

  // The patterns that stream() tries.
  [[nodiscard]] std::vector<std::string> patterns() const { return each_.texts(); }

 private:
  PatternSet each_;
  std::unique_ptr<RE2> launchers_;
  std::unique_ptr<RE2> all_;
};

// For the groups rank, pid and host, stores the text in `origin`. False for any other group.
bool store_origin(Origin& origin, const std::string& group, std::string_view text);

}  // namespace cutriage::analyzer
