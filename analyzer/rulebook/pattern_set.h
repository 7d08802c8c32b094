// Tries many patterns on a text.
#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <string_view>
#include <vector>

#include "analyzer/rulebook/by_shape.h"
#include "analyzer/rulebook/candidate_finder.h"
#include "analyzer/rulebook/pattern.h"
#include "lib/text/regex.h"

namespace cutriage::analyzer {

// One search serves all the texts of a shape. Each result is a list of patterns' numbers, in order,
// and is valid until the next call.
class PatternSet {
 public:
  // Returns the pattern's number. Call before any search. Throws RuleError.
  std::size_t add(const Snippet& pattern);

  // RE2 confirms each match.
  const std::vector<int>& match(std::string_view text);
  // The patterns that could match with other decimal digits, or with other hex digits.
  const std::vector<int>& candidates(std::string_view text);
  const std::vector<int>& candidates_for_any_hex_digits(std::string_view text);

  // Faster than match(): it asks RE2 only about a candidate that tells digits apart.
  bool is_match(int candidate, std::string_view text);
  bool tells_digits_apart(int number) { return finder().tells_digits_apart(number); }

  const RE2& pattern(std::size_t number) { return patterns_[number].get(); }
  [[nodiscard]] std::vector<std::string_view> texts() const;

 private:
  CandidateFinder& finder();

  std::deque<LazyPattern> patterns_;
  std::optional<CandidateFinder> finder_;
  std::optional<CandidateFinder> hex_finder_;
  ByShape<std::vector<int>> known_;
  std::vector<int> matches_;
};

}  // namespace cutriage::analyzer
