#include "analyzer/bytes/byte_stream.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <future>
#include <memory>
#include <utility>

#include "lib/os/files.h"
#include "lib/os/units.h"

namespace cutriage::analyzer {
namespace {

// In a large file, another thread reads the next block while the caller works on this one. A pipe
// is not read ahead, since that thread could wait for ever.
class BlockReader {
 public:
  BlockReader(int fd, std::string name) : fd_(fd), name_(std::move(name)) {
    struct stat file{};
    is_file_ = fstat(fd, &file) == 0 && S_ISREG(file.st_mode);
  }

  std::string_view next() {
    constexpr std::size_t first_read_ahead = 4;
    const std::string_view block = ahead_.valid() ? ahead_.get() : read_block();
    if (is_file_ && count_ >= first_read_ahead && !block.empty())
      ahead_ = std::async(&BlockReader::read_block, this);  // deferred, if no thread can start
    return block;
  }

 private:
  using Block = std::array<char, os::mib>;

  std::string_view read_block() {
    Block& block = (*blocks_)[count_++ % blocks_->size()];
    const ssize_t size = TEMP_FAILURE_RETRY(read(fd_, block.data(), block.size()));
    if (size < 0) os::throw_errno("read " + name_);
    return {block.data(), static_cast<std::size_t>(size)};
  }

  int fd_;
  std::string name_;
  bool is_file_ = false;
  std::size_t count_ = 0;
  // Not zeroed, so that a short file touches few of their pages.
  std::unique_ptr<std::array<Block, 2>> blocks_ =
      std::make_unique_for_overwrite<std::array<Block, 2>>();
  std::future<std::string_view> ahead_;  // last, so that its thread ends first
};

}  // namespace

std::string_view ByteStream::start(std::size_t wanted) {
  while (start_.size() < wanted && !ended_) {
    const std::string_view block = source_();
    ended_ = block.empty();
    start_ += block;
  }
  return start_;
}

std::string_view ByteStream::next() {
  if (!std::exchange(start_taken_, true) && !start_.empty()) return start_;
  const std::string_view block = ended_ ? std::string_view() : source_();
  ended_ = block.empty();
  return block;
}

ByteStream::Source read_descriptor(int fd, std::string name) {
  return [reader = std::make_shared<BlockReader>(fd, std::move(name))] { return reader->next(); };
}

}  // namespace cutriage::analyzer
