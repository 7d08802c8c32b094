#include "analyzer/logs/lines/line_splitter.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace cutriage::analyzer {
namespace {

using testing::ElementsAre;

std::vector<std::string> lines_of(std::string_view text, std::size_t block_size) {
  std::vector<std::string> lines;
  LineSplitter splitter(
      [&](const RawLine& line) { lines.push_back(fmt::format("{}:{}", line.number, line.text)); });
  for (std::size_t at = 0; at < text.size(); at += block_size)
    splitter.feed(text.substr(at, block_size));
  splitter.finish();
  return lines;
}

TEST(LineSplitter, GivesTheSameLinesWhereverTheBlocksEnd) {
  const std::string_view text = "a\r\n\r\n 1%\r 2%\rerror\n\x1b[1;31mred\x1b[0m\nlast";
  for (std::size_t size = 1; size <= text.size(); ++size) {
    EXPECT_THAT(lines_of(text, size),
                ElementsAre("1:a", "2:", "3: 1%", "3: 2%", "3:error", "4:red", "5:last"));
  }
}

TEST(LineSplitter, KeepsBothEndsOfALineThatIsTooLong) {
  const auto lines = lines_of("start" + std::string(10 * longest_line, '.') + "end\nnext\n", 1000);
  ASSERT_THAT(
      lines, ElementsAre(testing::AllOf(testing::StartsWith("1:start."), testing::EndsWith(".end")),
                         "2:next"));
  EXPECT_EQ(lines[0].size(), longest_line + 2);
}

}  // namespace
}  // namespace cutriage::analyzer
