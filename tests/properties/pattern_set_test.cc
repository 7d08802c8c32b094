// The shortcuts that spare a line its patterns must give exactly what RE2 alone gives.

#include "analyzer/rulebook/pattern_set.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "analyzer/logs/log_formats.h"
#include "analyzer/rulebook/prepared_rules.h"
#include "lib/text/regex.h"
#include "property.h"

namespace cutriage::analyzer {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// The rule files hold an example for each pattern.
std::vector<std::string> lines_of_examples() {
  const RuleBook book = parse_rule_book(find_rule_files({}));
  std::set<std::string> lines;
  const auto add = [&](const Examples& examples) {
    for (const Example& example : examples.match) {
      for (const std::string_view line : split(example.log, '\n')) lines.emplace(line);
    }
  };
  for (const Message& message : book.messages) add(message.examples);
  for (const Rule& rule : book.rules) add(rule.examples);
  return {lines.begin(), lines.end()};
}

std::vector<std::string> prepared_patterns() {
  std::vector<std::string> patterns;
  patterns.reserve(prepared_rules.patterns.size());
  for (const PreparedRules::Pattern& each : prepared_rules.patterns)
    patterns.emplace_back(each.text);
  return patterns;
}

PatternSet set_of(const std::vector<std::string>& patterns) {
  PatternSet set;
  for (const std::string& pattern : patterns) set.add({pattern});
  return set;
}

std::vector<int> matches_by_re2(PatternSet& set, std::size_t count, const std::string& text) {
  std::vector<int> numbers;
  for (int number = 0; std::cmp_less(number, count); ++number) {
    if (RE2::PartialMatch(text, set.pattern(number))) numbers.push_back(number);
  }
  return numbers;
}

TEST(PatternSet, VectorscanSearchesForEveryBuiltInPattern) {
  const RuleBook book = parse_rule_book(find_rule_files({}));
  EXPECT_EQ(CandidateFinder(LogFormats(book).patterns()).unprepared_count(), 0);
}

TEST(PatternSet, FindsWhatRe2FindsInTheRulesExamples) {
  const std::vector<std::string> patterns = prepared_patterns();
  PatternSet set = set_of(patterns);
  std::size_t found = 0;
  for (const std::string& line : lines_of_examples()) {
    const std::vector<int> expected = matches_by_re2(set, patterns.size(), line);
    EXPECT_EQ(set.match(line), expected) << line;
    found += expected.size();
  }
  EXPECT_GT(found, 1000);
}

TEST(PatternSet, FindsTheSameWithoutVectorscan) {
  std::vector<std::string> patterns = prepared_patterns();
  PatternSet prepared = set_of(patterns);
  for (std::string& pattern : patterns) pattern += "(?:)";
  PatternSet unprepared = set_of(patterns);
  for (const std::string& line : lines_of_examples())
    EXPECT_EQ(unprepared.match(line), prepared.match(line)) << line;
}

TEST(PatternSet, FindsWhatRe2FindsInChangedExamples) {
  const std::vector<std::string> patterns = prepared_patterns();
  const std::vector<std::string> lines = lines_of_examples();
  PatternSet set = set_of(patterns);
  const auto below = [](std::size_t end) { return any_in<std::size_t>(0, end - 1); };
  // Digits, and the bytes on which regular expression libraries differ.
  const std::string odd_bytes("019afAFkK_ \t\v\f\n\0\x85\xa0\xc2\xe2\xff", 21);
  expect_property([&] {
    std::string line = lines[below(lines.size())] + " ";
    for (int change = 0; change < 8; ++change) {
      set.match(line);  // what the set keeps of this line must not mislead it about the next
      const std::size_t digit = line.find_first_of("0123456789", below(line.size()));
      if (change % 2 == 0 && digit != std::string::npos) {
        line[digit] = static_cast<char>('0' + below(10));
      } else {
        line.replace(below(line.size()), below(2), 1, odd_bytes[below(odd_bytes.size())]);
      }
      RC_ASSERT(set.match(line) == matches_by_re2(set, patterns.size(), line));
    }
  });
}

TEST(PatternSet, TellsDigitsApartWhereAPatternDoes) {
  PatternSet set = set_of({"^Xid 79$", R"(^Xid \d+$)", "^Xid [1-7]{2}$", R"(\QXid 13\E)"});
  EXPECT_THAT(set.match("Xid 13"), ElementsAre(1, 2, 3));
  EXPECT_THAT(set.match("Xid 79"), ElementsAre(0, 1));
  EXPECT_THAT(set.match("Xid 7e"), IsEmpty());
}

TEST(CandidateFinder, TakesAnyDigitButKeepsCounts) {
  for (const auto& [pattern, text] : {std::pair<std::string, std::string>("^Xid 79$", "Xid 13"),
                                      {"^code [1-9]{2}$", "code 00"},
                                      {"^code [^0]$", "code 0"},
                                      {R"(^[a-z]{3} \D\pL\b$)", "123 45"},
                                      {"(?i)^DEAD [A-F] x$", "beef 1 X"},
                                      {R"(^(?P<code2>\x37)[(?P<a>]{,1}$)", "8<{,1}"}}) {
    CandidateFinder finder({pattern});
    EXPECT_THAT(finder.find(text), ElementsAre(0)) << pattern;
    EXPECT_THAT(finder.find(text + "0"), IsEmpty()) << pattern;
  }
}

}  // namespace
}  // namespace cutriage::analyzer
