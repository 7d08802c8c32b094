#include "analyzer/readers/pattern_set.h"

#include <algorithm>
#include <stdexcept>

namespace cutriage::analyzer {
namespace {

RE2::Options set_options() {
  RE2::Options options = pattern_options();
  options.set_max_mem(std::int64_t{24} << 20U);  // for the automaton, which grows as lines need it
  return options;
}

}  // namespace

PatternSet::PatternSet() : set_(set_options(), RE2::UNANCHORED) {}

std::size_t PatternSet::add(const Snippet& pattern) {
  std::string error;
  if (set_.Add(expand_pattern(pattern.text), &error) < 0)
    throw RuleError(pattern.place, "bad pattern: " + error);
  patterns_.emplace_back(pattern);
  return patterns_.size() - 1;
}

void PatternSet::compile() {
  if (!set_.Compile()) throw std::runtime_error("the rules have too many patterns to compile");
}

const std::vector<int>& PatternSet::match(std::string_view text) {
  set_.Match(piece(text), &matches_);
  std::ranges::sort(matches_);
  return matches_;
}

}  // namespace cutriage::analyzer
