#include "analyzer/bytes/text_encoding.h"

#include <gtest/gtest.h>

namespace cutriage::analyzer {
namespace {

using namespace std::string_literals;
using namespace std::string_view_literals;

std::string converted(std::string_view bytes, std::size_t block_size) {
  ByteStream source([&] {
    const std::string_view block = bytes.substr(0, block_size);
    bytes.remove_prefix(block.size());
    return block;
  });
  ByteStream text = as_utf8(source);
  std::string result;
  for (std::string_view block = text.next(); !block.empty(); block = text.next()) result += block;
  return result;
}

TEST(TextEncoding, EachMarkNamesItsEncodingAndIsDropped) {
  for (const std::string_view bytes :
       {"\xef\xbb\xbfo\xc3\xa9"sv, "\xff\xfeo\0\xe9\0"sv, "\xfe\xff\0o\0\xe9"sv,
        "\xff\xfe\0\0o\0\0\0\xe9\0\0\0"sv, "\0\0\xfe\xff\0\0\0o\0\0\0\xe9"sv}) {
    EXPECT_EQ(converted(bytes, 1), "oé");
  }
}

TEST(TextEncoding, ACharacterMaySpanBlocks) {
  std::string bytes = "\xff\xfe";
  std::string expected;
  for (int i = 0; i < 3000; ++i) {  // longer than the start, which comes as one block
    bytes += "\x3d\xd8\x25\xdd";
    expected += "\U0001f525";
  }
  for (const std::size_t size : {1, 3, 7}) EXPECT_EQ(converted(bytes, size), expected);
}

TEST(TextEncoding, AnInvalidCharacterIsSkipped) {
  EXPECT_EQ(converted("\xff\xfeo\0\0\xdck\0"sv, 100), "ok");
}

TEST(TextEncoding, BytesWithoutAMarkAreNeverConverted) {
  EXPECT_EQ(converted("o\0k\0\n\0"sv, 100), "o\0k\0\n\0"s);
}

TEST(TextEncoding, OnlyUtf16IsCalledUtf16) {
  EXPECT_STREQ(unmarked_utf16("o\0k\0\n\0"sv), "UTF-16LE");
  EXPECT_STREQ(unmarked_utf16("\0o\0k\0\n"sv), "UTF-16BE");
  EXPECT_EQ(unmarked_utf16(std::string(100, '\0')), nullptr);
  EXPECT_EQ(unmarked_utf16("\1\0\2\0\3\0"sv), nullptr);                      // small integers
  EXPECT_EQ(unmarked_utf16("\x1b\x4c\x80\x3f\x01\x7e\x20\x41"sv), nullptr);  // floats
}

}  // namespace
}  // namespace cutriage::analyzer
