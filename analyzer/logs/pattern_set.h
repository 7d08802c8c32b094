// Tries many patterns on a line in one pass.
#pragma once

#include <re2/set.h>

#include <cstddef>
#include <deque>
#include <memory>
#include <string_view>
#include <vector>

#include "analyzer/rulebook/pattern.h"
#include "lib/text/regex.h"

namespace cutriage::analyzer {

class PatternSet {
 public:
  // Returns the pattern's number. Throws RuleError.
  std::size_t add(const Snippet& pattern);

  // The numbers of the patterns that match, in order. Valid until the next call.
  const std::vector<int>& match(std::string_view text);
  // The numbers of the patterns that could match a text with other digits in place of its zeros.
  std::vector<int> match_any_digits(std::string_view zeroed);

  const RE2& pattern(std::size_t number) { return patterns_[number].get(); }
  [[nodiscard]] std::vector<std::string> texts() const;

 private:
  std::deque<LazyPattern> patterns_;
  std::size_t effort_ = 0;  // spent so far on trying the patterns separately
  std::unique_ptr<RE2::Set> set_;
  std::unique_ptr<RE2::Set> blind_set_;
  std::vector<int> matches_;
};

}  // namespace cutriage::analyzer
