#include "lib/recording/store/output_buffer.h"

#include <gmock/gmock.h>
#include <unistd.h>

namespace cutriage::recording {
namespace {

class OutputBufferTest : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(path); }

  std::filesystem::path path = testing::TempDir() + "output-" + std::to_string(getpid()) + ".ring";
  OutputBuffer buffer{path};
};

TEST_F(OutputBufferTest, OutputThatFitsIsKeptWhole) {
  const std::string text(output_head_size + output_tail_size, 'x');
  buffer.append(text);
  EXPECT_EQ(buffer.text(), text);
}

TEST_F(OutputBufferTest, LongOutputKeepsWholeLinesOfBothEnds) {
  for (int i = 100000; i < 500000; ++i) buffer.append("step " + std::to_string(i) + "\n");
  const std::string text = OutputBuffer::read(path);
  EXPECT_THAT(text, testing::StartsWith("step 100000\n"));
  EXPECT_THAT(text, testing::EndsWith("step 499998\nstep 499999\n"));
  EXPECT_THAT(
      text,
      testing::HasSubstr(
          "step 121844\n[cutriage: 3489289 bytes of output are left out here]\nstep 412619\n"));
}

}  // namespace
}  // namespace cutriage::recording
