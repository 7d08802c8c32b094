#include "analyzer/logs/pattern_set.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "analyzer/rulebook/pattern.h"
#include "analyzer/rulebook/prepared_rules.h"
#include "lib/os/units.h"
#include "lib/text/regex.h"

namespace cutriage::analyzer {
namespace {

// Building one automaton costs as much as trying each pattern separately on this many bytes.
constexpr std::size_t worth_an_automaton = 300'000;
constexpr std::size_t effort_for_a_line = 100;

std::unique_ptr<RE2::Set> compile_set(const std::vector<std::string>& patterns) {
  RE2::Options options = pattern_options();
  options.set_max_mem(24 * os::mib);  // for the automaton, which grows as lines need it
  auto set = std::make_unique<RE2::Set>(options, RE2::UNANCHORED);
  for (const std::string& pattern : patterns) {
    if (std::string error; set->Add(expand_pattern(pattern), &error) < 0)
      throw std::runtime_error(fmt::format("bad pattern {}: {}", pattern, error));
  }
  if (!set->Compile()) throw std::runtime_error("the rules have too many patterns to compile");
  return set;
}

}  // namespace

std::size_t PatternSet::add(const Snippet& pattern) {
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
  effort_ += text.size() + effort_for_a_line;
  if (!set_ && (effort_ > worth_an_automaton || prepared_rules.patterns.empty()))
    set_ = compile_set(texts());
  if (set_) {
    set_->Match(piece(text), &matches_);
    std::ranges::sort(matches_);
    return matches_;
  }
  matches_.clear();
  const Haystack haystack(text);
  for (int number = 0; LazyPattern& each : patterns_) {
    if (each.is_in(text, haystack)) matches_.push_back(number);
    ++number;
  }
  return matches_;
}

std::vector<int> PatternSet::match_any_digits(std::string_view zeroed) {
  if (!blind_set_) {
    std::vector<std::string> patterns = texts();
    for (std::string& each : patterns) each = blind_to_digits(each);
    blind_set_ = compile_set(patterns);
  }
  std::vector<int> numbers;
  blind_set_->Match(piece(zeroed), &numbers);
  std::ranges::sort(numbers);
  return numbers;
}

}  // namespace cutriage::analyzer
