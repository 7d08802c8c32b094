// Tries many patterns on a line in one pass.
#pragma once

#include <re2/set.h>

#include <cstddef>
#include <deque>
#include <string_view>
#include <vector>

#include "analyzer/knowledge/pattern.h"

namespace cutriage::analyzer {

class PatternSet {
 public:
  PatternSet();

  // Returns the pattern's number. Throws RuleError.
  std::size_t add(const Snippet& pattern);
  void compile();

  // The numbers of those that match, in order. Valid until the next call.
  const std::vector<int>& match(std::string_view text);
  const RE2& pattern(std::size_t number) { return patterns_[number].get(); }

 private:
  RE2::Set set_;
  std::deque<LazyPattern> patterns_;
  std::vector<int> matches_;
};

}  // namespace cutriage::analyzer
