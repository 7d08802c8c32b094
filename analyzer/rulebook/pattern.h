// The regular expressions of rule files: RE2, over bytes, with a few shorthands.
#pragma once

#include <re2/re2.h>

#include <functional>
#include <memory>
#include <string>

#include "analyzer/rulebook/literals.h"
#include "analyzer/rulebook/rule_book.h"
#include "lib/text/regex.h"

namespace cutriage::analyzer {

// So that it can be one alternative among others that have the same names.
std::string without_group_names(std::string pattern);

// Throws RuleError.
std::unique_ptr<RE2> compile_pattern(const Snippet& pattern);

// A built-in pattern is compiled on first use, since a log needs few of them. A user's is compiled
// at once, to show its mistakes.
class LazyPattern {
 public:
  explicit LazyPattern(Snippet source);
  const RE2& get();
  [[nodiscard]] const Snippet& source() const { return source_; }
  // Compiles it only if the text has its literals. `haystack` is made of `text`.
  bool is_in(std::string_view text, const Haystack& haystack);

 private:
  Snippet source_;
  Literals literals_;
  std::unique_ptr<RE2> compiled_;
};

// Calls `take` for each named group that is part of the match. A name may end in digits, so that
// one pattern can have it twice; they are left off.
// Returns where the match ends, or nothing if there is none.
std::optional<std::size_t> match_groups(
    const RE2& pattern, std::string_view text,
    const std::function<void(const std::string&, std::string_view)>& take);

}  // namespace cutriage::analyzer
