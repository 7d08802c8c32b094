#include "analyzer/rulebook/pattern_set.h"

#include "lib/text/strings.h"

namespace cutriage::analyzer {

std::size_t PatternSet::add(const Snippet& pattern) {
  patterns_.emplace_back(pattern);
  return patterns_.size() - 1;
}

std::vector<std::string_view> PatternSet::texts() const {
  std::vector<std::string_view> texts;
  texts.reserve(patterns_.size());
  for (const LazyPattern& each : patterns_) texts.emplace_back(each.source().text);
  return texts;
}

CandidateFinder& PatternSet::finder() {
  return finder_ ? *finder_ : finder_.emplace(texts(), Digits::decimal);
}

const std::vector<int>& PatternSet::match(std::string_view text) {
  matches_.clear();
  for (const int number : candidates(text)) {
    if (RE2::PartialMatch(piece(text), pattern(number))) matches_.push_back(number);
  }
  return matches_;
}

bool PatternSet::is_match(int candidate, std::string_view text) {
  return (!tells_digits_apart(candidate) && !contains(text, "\n")) ||
         RE2::PartialMatch(piece(text), pattern(candidate));
}

const std::vector<int>& PatternSet::candidates(std::string_view text) {
  const std::uint64_t shape = digit_blind_shape(text);
  if (const std::vector<int>* known = known_.find(shape)) return *known;
  const std::vector<int>& found = finder().find(text);
  known_.keep(shape, found);
  return found;
}

const std::vector<int>& PatternSet::candidates_for_any_hex_digits(std::string_view text) {
  return (hex_finder_ ? *hex_finder_ : hex_finder_.emplace(texts(), Digits::hex)).find(text);
}

}  // namespace cutriage::analyzer
