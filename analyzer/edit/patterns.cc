#include "analyzer/edit/patterns.h"

#include <map>
#include <memory>

#include "lib/text/regex.h"

namespace cutriage::analyzer {

const RE2& compiled_pattern(const std::string& pattern) {
  // triage judges jobs on several threads.
  thread_local std::map<std::string, std::unique_ptr<RE2>> patterns;
  std::unique_ptr<RE2>& known = patterns[pattern];
  if (!known) known = std::make_unique<RE2>(expand_pattern(pattern), pattern_options());
  return *known;
}

bool is_whole_match(const std::string& pattern, const std::string& word) {
  return !pattern.empty() && RE2::FullMatch(word, compiled_pattern(pattern));
}

bool is_found(const std::string& pattern, std::string_view text) {
  return !pattern.empty() && RE2::PartialMatch(piece(text), compiled_pattern(pattern));
}

}  // namespace cutriage::analyzer
