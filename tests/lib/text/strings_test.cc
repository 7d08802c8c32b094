#include "lib/text/strings.h"
#include "lib/text/escaping.h"
#include "lib/text/plain_text.h"
#include "lib/text/quantities.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace cutriage {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(Strings, SplittingKeepsEmptyPartsExceptAtTheEnd) {
  EXPECT_THAT(split(",a,,b,", ','), ElementsAre("", "a", "", "b"));
  EXPECT_THAT(split("", ','), IsEmpty());
  EXPECT_THAT(split_copy("f(a, b)", "(), "), ElementsAre("f", "a", "", "b"));
}

TEST(Strings, ANumberMustBeWholeAndFit) {
  EXPECT_EQ(whole_number("042"), 42);
  for (const char* bad : {"", " 1", "-1", "1x", "99999999999999999999"})
    EXPECT_EQ(whole_number(bad), std::nullopt) << bad;
  EXPECT_EQ(leading_number("\t 1f kB", 16), 31);
}

TEST(Strings, OnlyOneIsSingular) {
  EXPECT_EQ(counted(0, "job"), "0 jobs");
  EXPECT_EQ(counted(1, "process", "processes"), "1 process");
  EXPECT_EQ(counted(2, "process", "processes"), "2 processes");
}

TEST(Strings, CaseChangesOnlyAsciiLetters) { EXPECT_EQ(lower_case("CUDA É"), "cuda É"); }

TEST(Strings, AQuotedWordKeepsItsQuotes) { EXPECT_EQ(single_quoted("it's"), R"('it'\''s')"); }

TEST(Strings, ACutLeavesNoPartOfACharacter) {
  EXPECT_EQ(first_bytes("a日本", 6), "a日");
  EXPECT_EQ(first_bytes("a日本", 7), "a日本");
}

TEST(Strings, WideCharactersTakeTwoColumnsAndCombiningMarksNone) {
  EXPECT_EQ(width_of("日本"), 4);
  EXPECT_EQ(width_of("e\u0301"), 1);
}

TEST(Strings, ADurationHasAtMostTwoUnits) {
  constexpr std::uint64_t second = 1'000'000'000;
  EXPECT_EQ(duration_text(0), "0");
  EXPECT_EQ(duration_text(second * 3 / 2), "1.5 s");
  EXPECT_EQ(duration_text(second / 4), "250 ms");
  EXPECT_EQ(duration_text(7200 * second), "2 h");
  EXPECT_EQ(duration_text(7385 * second), "2 h 3 min");
}

}  // namespace
}  // namespace cutriage
