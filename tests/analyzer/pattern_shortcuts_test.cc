// The shortcuts that spare a line its patterns must never lose a match.

#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

#include "analyzer/logs/log_formats.h"
#include "analyzer/rulebook/pattern.h"
#include "analyzer/rulebook/prepared_rules.h"
#include "lib/text/regex.h"

namespace cutriage::analyzer {
namespace {

std::string zeroed(std::string text) {
  std::ranges::replace_if(
      text, [](char each) { return hex_digits.find(each) != std::string::npos; }, '0');
  return text;
}

bool matches(const std::string& pattern, const std::string& text) {
  return RE2::PartialMatch(text, *compile_pattern({pattern}));
}

Literals literals_of(const std::string& pattern, const std::string& found) {
  const PreparedRules::Pattern prepared{pattern, found};
  prepared_rules.patterns = {&prepared, 1};
  Literals literals(pattern);
  prepared_rules = {};
  return literals;
}

// The rule files hold an example for each pattern.
std::vector<std::string> lines_of_examples() {
  std::vector<std::string> lines;
  for (const RuleFile& file : find_rule_files({})) {
    std::istringstream text{std::string(parse_yaml(file)->text)};
    for (std::string line; std::getline(text, line);) lines.push_back(line);
  }
  return lines;
}

TEST(PatternShortcuts, LoseNoMatchOfABuiltInPattern) {
  const RuleBook book = parse_rule_book(find_rule_files({}));
  const std::vector<std::string> lines = lines_of_examples();
  std::size_t checked = 0;
  for (const std::string& pattern : LogFormats(book).patterns()) {
    const auto exact = compile_pattern({pattern});
    const auto blind = compile_pattern({blind_to_digits(pattern)});
    const std::string found = find_literals(pattern);
    const Literals literals = literals_of(pattern, found);
    for (const std::string& line : lines) {
      re2::StringPiece match;
      if (!exact->Match(line, 0, line.size(), RE2::UNANCHORED, &match, 1)) continue;
      ++checked;
      EXPECT_TRUE(literals.are_in(Haystack({match.data(), match.size()}))) << pattern;
      EXPECT_TRUE(RE2::PartialMatch(zeroed(line), *blind)) << pattern;
    }
  }
  EXPECT_GT(checked, 500);
}

TEST(PatternShortcuts, LiteralsRuleOutMostText) {
  const std::string pattern = R"((?i)(?:out of|no) memory.*\d+ MiB)";
  const std::string found = find_literals(pattern);
  const Literals literals = literals_of(pattern, found);
  EXPECT_TRUE(literals.are_in(Haystack("OUT OF MEMORY: 3 mib")));
  EXPECT_FALSE(literals.are_in(Haystack("out of memory")));
  EXPECT_FALSE(literals.are_in(Haystack("3 MiB")));
}

TEST(PatternShortcuts, ABlindPatternTakesAnyDigitButKeepsCounts) {
  for (const auto& [pattern, text] : {std::pair("^Xid 79$", "Xid 79"),
                                      {"^code [1-9]{2}$", "code 13"},
                                      {"^code [^0]$", "code 1"},
                                      {R"(^[a-z]{3} \D\pL\b$)", "bad ef"},
                                      {"(?i)^DEAD [A-F]$", "dead c"},
                                      {R"(^(?P<code2>\x37)$)", "7"}}) {
    EXPECT_TRUE(matches(blind_to_digits(pattern), zeroed(text))) << pattern;
    EXPECT_FALSE(matches(blind_to_digits(pattern), zeroed(text) + "0")) << pattern;
  }
}

}  // namespace
}  // namespace cutriage::analyzer
