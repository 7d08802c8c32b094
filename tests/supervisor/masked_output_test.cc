#include "supervisor/output/masked_output.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include "lib/os/files.h"
#include "lib/secrets/secrets.h"

namespace cutriage::supervisor {
namespace {

class MaskedOutputTest : public testing::TestWithParam<std::size_t> {
 protected:
  void TearDown() override { std::filesystem::remove(path); }

  std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("masked-" + std::to_string(getpid()));
  recording::OutputBuffer buffer{path};
  MaskedOutput output{buffer};
};

TEST_P(MaskedOutputTest, PiecesOfAnySizeAreMaskedAsTheWholeIs) {
  std::string key_line;
  while (key_line.size() < 64) key_line += "q7Zp3LxW9vKd2RbN";
  const std::string key = "PRIVATE KEY-----\n";
  const std::string text = "step 1\rstep 2\r\nSERVICE_KEY=" + key_line +
                           "\n- name: DB_PASSWORD\n  value: hunter2\n\n\n-----BEGIN " + key +
                           key_line + "\n" + key_line + "\n" + key_line + "\nq7Z=\n-----END " +
                           key + "step 3\nstep 4\n--password hunter2";
  for (std::size_t at = 0; at < text.size(); at += GetParam()) {
    output.add(text.substr(at, GetParam()));
    output.store();
  }
  EXPECT_EQ(buffer.text(), secrets::masked(text));
  EXPECT_EQ(os::read_file(path).find("q7Z"), std::string::npos);
}

TEST_P(MaskedOutputTest, OfAFloodTheEndsAreKeptAndTheRestIsCounted) {
  recording::OutputBuffer plain(path.string() + "-plain");
  std::filesystem::remove(path.string() + "-plain");
  for (std::size_t line = 0; line < 1'000'000; ++line) {
    const std::string text = "step " + std::to_string(line) + "\n";
    plain.append(text);
    output.add(text);
    if (line % (GetParam() * 100'000) == 0) output.store();
  }
  output.store();
  EXPECT_TRUE(buffer.text() == plain.text());
}

INSTANTIATE_TEST_SUITE_P(, MaskedOutputTest, testing::Values(1, 7, 1000));

}  // namespace
}  // namespace cutriage::supervisor
