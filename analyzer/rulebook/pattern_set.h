// Tries many patterns on a text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "analyzer/rulebook/candidate_finder.h"
#include "analyzer/rulebook/pattern.h"
#include "lib/text/regex.h"

namespace cutriage::analyzer {

// RE2 decides each match, among the candidates. What it decided is kept for all the texts that
// differ only in decimal digits, unless the pattern tells those apart.
class PatternSet {
 public:
  // Returns the pattern's number. Throws RuleError.
  std::size_t add(const Snippet& pattern);

  // The numbers of the patterns that match, in order. Valid until the next call.
  const std::vector<int>& match(std::string_view text);
  // See CandidateFinder::find().
  const std::vector<int>& match_any_digits(std::string_view text);

  const RE2& pattern(std::size_t number) { return patterns_[number].get(); }
  [[nodiscard]] std::vector<std::string> texts() const;

 private:
  const std::vector<int>& possible_in(std::string_view text);

  std::deque<LazyPattern> patterns_;
  std::optional<CandidateFinder> finder_;
  // By the hash of a text with zeros for digits: its matches, and the candidates that depend on
  // them.
  std::unordered_map<std::uint64_t, const std::vector<int>*> known_;
  std::set<std::vector<int>> lists_;
  std::string zeroed_;
  std::vector<int> matches_;
};

}  // namespace cutriage::analyzer
