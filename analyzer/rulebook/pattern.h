// The regular expressions of rule files: RE2, over bytes, with a few shorthands.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "analyzer/rulebook/rule_book.h"
#include "lib/text/regex.h"

namespace cutriage::analyzer {

// Makes named groups non-capturing, so that patterns with the same group names can be joined by |.
std::string without_group_names(std::string pattern);

// Throws RuleError.
std::unique_ptr<RE2> compile_pattern(const Snippet& pattern);

// A built-in pattern is compiled on first use, since a log needs few of them. A user's pattern is
// compiled at once, so that a mistake in it is always reported.
class LazyPattern {
 public:
  explicit LazyPattern(Snippet source);
  const RE2& get();
  [[nodiscard]] const Snippet& source() const { return source_; }

 private:
  Snippet source_;
  std::unique_ptr<RE2> compiled_;
};

// Calls `take` for each named group that is part of the match. A name may end in digits, so that
// a pattern can use the name twice; `take` gets the name without the digits.
// Returns where the match ends, or nothing if there is none.
std::optional<std::size_t> match_groups(
    const RE2& pattern, std::string_view text,
    const std::function<void(const std::string&, std::string_view)>& take);

}  // namespace cutriage::analyzer
