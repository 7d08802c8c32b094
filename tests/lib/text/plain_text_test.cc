#include <gmock/gmock.h>

#include "analyzer/model/frame_names.h"
#include "lib/text/plain_text.h"
#include "lib/text/quantities.h"

namespace cutriage::analyzer {
namespace {

TEST(Quantities, SizesAreReadInEverySpelling) {
  EXPECT_EQ(parse_size("20.00 MiB"), 20.0 * 1024 * 1024);
  EXPECT_EQ(parse_size("1.5G"), 1.5 * 1024 * 1024 * 1024);
  EXPECT_EQ(parse_size("64kB"), 65536);
  EXPECT_EQ(parse_size("1,048,576 bytes"), 1048576);
  EXPECT_EQ(parse_size("512B"), 512);
  EXPECT_EQ(parse_size("12 apples"), std::nullopt);
}

TEST(Quantities, CountsArePowersOfTen) {
  EXPECT_EQ(parse_count("1558M"), 1558e6);
  EXPECT_EQ(parse_count("7B"), 7e9);
  EXPECT_EQ(parse_count("1.3e9"), 1.3e9);
  EXPECT_EQ(parse_count("many"), std::nullopt);
}

TEST(Quantities, SizesArePrintedWithThreeDigits) {
  EXPECT_EQ(format_size(16 * 1558e6), "23.2 GiB");
  EXPECT_EQ(format_size(4 << 20), "4 MiB");
  EXPECT_EQ(format_size(1000 << 20), "1000 MiB");
  EXPECT_EQ(format_size(99.96 * 1024), "100 KiB");
}

TEST(FrameNames, AShortNameHasNoTypesOrCloneSuffix) {
  EXPECT_EQ(
      short_function("void at::fill<float, 3>(at::Tensor&, std::vector<int> const&) [clone .cold]"),
      "at::fill");
  EXPECT_EQ(
      short_function(
          "(anonymous namespace)::Net::run(int) const::{lambda(int)#2}::operator()(int) const"),
      "Net::run::{lambda}::operator()");
  EXPECT_EQ(short_function("operator new[](unsigned long)"), "operator new[]");
  EXPECT_EQ(short_function("bool std::operator< <char>(A<char>, A<char>)"), "std::operator<");
  EXPECT_EQ(short_function("caffe2::Tensor<>::CopyFrom<>()"), "caffe2::Tensor::CopyFrom");
}

TEST(PlainText, NoControlCharacterSurvives) {
  EXPECT_EQ(printable("a\x1b[2Jb\n\xc2\x9b\xff"), R"(a\x1b[2Jb \xc2\x9b\xff)");
  EXPECT_EQ(printable("größe 批"), "größe 批");
}

TEST(PlainText, ShorteningKeepsWholeCharacters) { EXPECT_EQ(shorten("ääääääää", 6), "äää..."); }

TEST(PlainText, WrappingKeepsALongWordWhole) {
  EXPECT_THAT(wrap("see /a/very/long/path for more", 10),
              testing::ElementsAre("see", "/a/very/long/path", "for more"));
}

}  // namespace
}  // namespace cutriage::analyzer
