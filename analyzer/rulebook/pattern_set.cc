#include "analyzer/rulebook/pattern_set.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "analyzer/rulebook/digit_blind.h"

namespace cutriage::analyzer {

std::size_t PatternSet::add(const Snippet& pattern) {
  finder_.reset();
  known_.clear();
  patterns_.emplace_back(pattern);
  return patterns_.size() - 1;
}

std::vector<std::string> PatternSet::texts() const {
  std::vector<std::string> texts;
  texts.reserve(patterns_.size());
  for (const LazyPattern& each : patterns_) texts.push_back(each.source().text);
  return texts;
}

const std::vector<int>& PatternSet::match(std::string_view text) {
  const CandidateFinder& finder = finder_ ? *finder_ : finder_.emplace(texts());
  matches_.clear();
  for (const int number : possible_in(text)) {
    if (!finder.tells_digits_apart(number) || RE2::PartialMatch(piece(text), pattern(number)))
      matches_.push_back(number);
  }
  return matches_;
}

const std::vector<int>& PatternSet::match_any_digits(std::string_view text) {
  if (!finder_) finder_.emplace(texts());
  return finder_->find(text);
}

const std::vector<int>& PatternSet::possible_in(std::string_view text) {
  constexpr std::size_t most_known = std::size_t{1} << 15U;
  const std::string_view zeroed = converted<zero_decimal_digits>(text, zeroed_);
  const std::uint64_t key = XXH3_64bits(zeroed.data(), zeroed.size());
  if (const auto known = known_.find(key); known != known_.end()) return *known->second;
  if (known_.size() == most_known) {
    known_.clear();
    lists_.clear();
  }
  std::vector<int> possible = match_any_digits(text);
  std::erase_if(possible, [&](int number) {
    return !finder_->tells_digits_apart(number) && !RE2::PartialMatch(piece(text), pattern(number));
  });
  return *(known_[key] = &*lists_.insert(std::move(possible)).first);
}

}  // namespace cutriage::analyzer
