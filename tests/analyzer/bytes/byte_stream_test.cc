#include "analyzer/bytes/byte_stream.h"
#include "lib/os/files.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>

namespace cutriage::analyzer {
namespace {

int written_by_handler = -1;

TEST(ByteStream, PeekingLosesNoBytes) {
  std::string_view rest = "abcdef";
  ByteStream stream([&] {
    const std::string_view block = rest.substr(0, 2);
    rest.remove_prefix(block.size());
    return block;
  });
  EXPECT_EQ(stream.start(3), "abcd");
  EXPECT_EQ(stream.next(), "abcd");
  EXPECT_EQ(stream.next(), "ef");
  EXPECT_EQ(stream.next(), "");
}

TEST(ByteStream, AReadThatASignalInterruptsGoesOn) {
  const auto [read_end, write_end] = os::make_pipe();
  written_by_handler = write_end.get();
  struct sigaction action{};  // without SA_RESTART
  struct sigaction before{};
  action.sa_handler = [](int) { os::write_all(written_by_handler, "late"); };
  sigaction(SIGALRM, &action, &before);
  ualarm(50'000, 0);
  const ByteStream::Source source = read_descriptor(read_end.get(), "a pipe");
  EXPECT_EQ(source(), "late");
  sigaction(SIGALRM, &before, nullptr);
}

}  // namespace
}  // namespace cutriage::analyzer
