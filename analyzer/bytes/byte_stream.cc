#include "analyzer/bytes/byte_stream.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>
#include <utility>

#include "lib/os/files.h"
#include "lib/os/units.h"

namespace cutriage::analyzer {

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
  // Linux copies five times faster to an aligned address, on AMD processors.
  struct alignas(64) Block : std::array<char, os::mib> {};
  // Not zeroed, so that a short file touches few of its pages.
  const std::shared_ptr block = std::make_unique_for_overwrite<Block>();
  return [fd, name = std::move(name), block] {
    const ssize_t size = TEMP_FAILURE_RETRY(read(fd, block->data(), block->size()));
    if (size < 0) os::throw_errno("read " + name);
    return std::string_view(block->data(), size);
  };
}

}  // namespace cutriage::analyzer
