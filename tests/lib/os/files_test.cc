#include <gtest/gtest.h>

#include <cerrno>

#include "lib/os/files.h"
#include "lib/os/temporary.h"

namespace cutriage::os {
namespace {

TEST(Files, AFailedReplacementLeavesTheOldFileAndNoDraft) {
  const TemporaryFolder folder(testing::TempDir());
  const fs::path path = folder.path() / "file";
  replace_file(path, "old");
  const auto run_out_of_room = [](int fd) {
    write_all(fd, "half");
    errno = ENOSPC;
    return false;
  };
  EXPECT_FALSE(replace_with(path, 0600, run_out_of_room));
  EXPECT_EQ(errno, ENOSPC);
  EXPECT_EQ(read_file(path), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST(Files, TemporaryOnesLeaveNothingBehind) {
  fs::path path;
  {
    const TemporaryFolder folder(testing::TempDir());
    path = folder.path();
    const Descriptor file = temporary_file(path);
    EXPECT_TRUE(write_all(file.get(), "text"));
    EXPECT_TRUE(fs::is_empty(path));
    replace_file(path / "file", "text");
  }
  EXPECT_FALSE(fs::exists(path));
  EXPECT_THROW(temporary_file(path), std::system_error);
}

}  // namespace
}  // namespace cutriage::os
