// The shortcuts that spare a line its patterns must give exactly what RE2 alone gives.

#include "analyzer/rulebook/pattern_set.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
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

// Those of lines, of prefixes and of frames.
std::vector<std::vector<std::string>> prepared_patterns() {
  std::vector<std::vector<std::string>> sets;
  for (const PreparedRules::Set& set : prepared_rules.sets) {
    std::vector<std::string>& patterns = sets.emplace_back();
    for (const PreparedRules::Pattern& each : set.patterns) patterns.emplace_back(each.text);
  }
  return sets;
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

std::vector<int> unconfirmed_matches(PatternSet& set, const std::string& text) {
  std::vector<int> numbers = set.candidates(text);
  std::erase_if(numbers, [&](int number) { return !set.is_match(number, text); });
  return numbers;
}

TEST(PatternSet, VectorscanSearchesForEveryBuiltInPattern) {
  const RuleBook book = parse_rule_book(find_rule_files({}));
  LogFormats formats(book);
  EXPECT_EQ(CandidateFinder(formats.patterns(), Digits::decimal).unprepared_count(), 0);
  EXPECT_EQ(CandidateFinder(formats.patterns(), Digits::hex).unprepared_count(), 0);
  EXPECT_EQ(CandidateFinder(formats.prefixes().patterns(), Digits::decimal).unprepared_count(), 0);
}

TEST(PatternSet, FindsWhatRe2FindsInTheRulesExamples) {
  std::size_t found = 0;
  const std::vector<std::string> lines = lines_of_examples();
  for (const std::vector<std::string>& patterns : prepared_patterns()) {
    PatternSet set = set_of(patterns);
    for (const std::string& line : lines) {
      const std::vector<int> expected = matches_by_re2(set, patterns.size(), line);
      EXPECT_EQ(set.match(line), expected) << line;
      EXPECT_EQ(unconfirmed_matches(set, line), expected) << line;
      EXPECT_TRUE(std::ranges::includes(set.candidates_for_any_hex_digits(line), expected)) << line;
      found += expected.size();
    }
  }
  EXPECT_GT(found, 1000);
}

TEST(PatternSet, FindsTheSameWithoutVectorscan) {
  const std::vector<std::string> lines = lines_of_examples();
  for (std::vector<std::string>& patterns : prepared_patterns()) {
    PatternSet prepared = set_of(patterns);
    for (std::string& pattern : patterns) pattern += "(?:)";
    PatternSet unprepared = set_of(patterns);
    for (const std::string& line : lines)
      EXPECT_EQ(unprepared.match(line), prepared.match(line)) << line;
  }
}

TEST(PatternSet, FindsWhatRe2FindsInChangedExamples) {
  const auto patterns = prepared_patterns();
  const std::vector<std::string> lines = lines_of_examples();
  std::deque<PatternSet> sets;
  std::ranges::transform(patterns, std::back_inserter(sets), set_of);
  const auto below = [](std::size_t end) { return any_in<std::size_t>(0, end - 1); };
  // Digits, and the bytes on which regular expression libraries differ.
  const std::string odd_bytes("019afAFkK_ \t\v\f\n\0\x85\xa0\xc2\xe2\xff", 21);
  expect_property([&] {
    std::string line = lines[below(lines.size())] + " ";
    const std::size_t which = below(sets.size());
    PatternSet& set = sets[which];
    for (int change = 0; change < 8; ++change) {
      set.match(line);  // what the set keeps of this line must not mislead it about the next
      const std::size_t digit = line.find_first_of("0123456789", below(line.size()));
      if (change % 2 == 0 && digit != std::string::npos) {
        line[digit] = static_cast<char>('0' + below(10));
      } else {
        line.replace(below(line.size()), below(2), 1, odd_bytes[below(odd_bytes.size())]);
      }
      RC_ASSERT(unconfirmed_matches(set, line) ==
                matches_by_re2(set, patterns[which].size(), line));
    }
  });
}

// Vectorscan's code for AVX2 missed this line's signal at ten of these offsets.
TEST(PatternSet, FindsWhatRe2FindsAtAnyOffset) {
  const std::vector<std::string> patterns = prepared_patterns().front();
  PatternSet set = set_of(patterns);
  for (std::size_t offset = 0; offset < 130; ++offset) {
    const std::string line =
        std::string(offset, 'x') + " 6516 Abortado                (core) python";
    const std::vector<int> expected = matches_by_re2(set, patterns.size(), line);
    EXPECT_FALSE(expected.empty());
    EXPECT_EQ(set.match(line), expected) << line;
  }
}

TEST(PatternSet, TellsDigitsApartWhereAPatternDoes) {
  PatternSet set = set_of({"^Xid 79$", R"(^Xid \d+$)", "^Xid [1-7]{2}$", R"(\QXid 13\E)"});
  EXPECT_THAT(set.match("Xid 13"), ElementsAre(1, 2, 3));
  EXPECT_THAT(set.match("Xid 79"), ElementsAre(0, 1));
  EXPECT_THAT(set.match("Xid 7e"), IsEmpty());
}

TEST(PatternSet, IgnoresCaseOnlyWhereAPatternDoes) {
  PatternSet set = set_of({"^(?i:x)[k]$", "(?i)^[^k](?-i:y)$", "^((?i)q)[k]$|(?i)^z(z)[k]$"});
  EXPECT_THAT(unconfirmed_matches(set, "Xk"), ElementsAre(0));
  EXPECT_THAT(unconfirmed_matches(set, "Jy"), ElementsAre(1));
  EXPECT_THAT(unconfirmed_matches(set, "Qk"), ElementsAre(2));
  EXPECT_THAT(unconfirmed_matches(set, "ZZK"), ElementsAre(2));
  for (const char* text : {"XK", "Ky", "JY", "QK"})
    EXPECT_THAT(unconfirmed_matches(set, text), IsEmpty()) << text;
}

TEST(LogFormats, WhatIsKeptOfALineNeverMisleadsAboutOneWithOtherDigits) {
  const RuleBook book = parse_rule_book(find_rule_files({}));
  LogFormats formats(book);
  std::vector<std::string> lines = lines_of_examples();
  for (const std::string& line : lines) formats.match(line, formats.prefixes().starts_of(line));
  lines.emplace_back("  5%|#   | 1/20 [00:01<00:19]");  // no progress at 0/20
  LogFormats plain(book);
  for (std::string line : lines) {
    line.insert(0, line.size() % 2 == 0 ? "[rank1]: " : "");
    for (const char digit : {'\0', '\0', '0', '1', '7'}) {
      const auto is_digit = [&](char each) { return digit != 0 && each >= '0' && each <= '9'; };
      std::ranges::replace_if(line, is_digit, digit);
      const LineStarts starts = formats.prefixes().starts_of(line);
      // With no shape, nothing is looked up or kept.
      EXPECT_EQ(formats.match(line, starts), plain.match(line, {.text = starts.text})) << line;
    }
  }
  for (const char* line : {"2712345678.5 x", "2712345678.5 x", "1712345678.5 x", "2712345678.5 x"})
    EXPECT_EQ(formats.prefixes().starts_of(line).text, line[0] == '1' ? 13 : 0) << line;
}

TEST(CandidateFinder, TakesAnyDigitButKeepsCounts) {
  for (const auto& [pattern, text] : {std::pair<std::string, std::string>("^Xid 79$", "Xid 13"),
                                      {"^code [1-9]{2}$", "code 00"},
                                      {"^code [^0]$", "code 0"},
                                      {R"(^[a-z]{3} \D\pL\b$)", "123 45"},
                                      {"(?i)^DEAD [A-F] x$", "beef 1 X"},
                                      {R"(^(?P<code2>\x37)[(?P<a>]{,1}$)", "8<{,1}"}}) {
    CandidateFinder finder({pattern}, Digits::hex);
    EXPECT_THAT(finder.find(text), ElementsAre(0)) << pattern;
    EXPECT_THAT(finder.find(text + "0"), IsEmpty()) << pattern;
  }
}

}  // namespace
}  // namespace cutriage::analyzer
