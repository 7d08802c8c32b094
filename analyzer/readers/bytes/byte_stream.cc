#include "analyzer/readers/bytes/byte_stream.h"

#include <unistd.h>

#include <utility>

#include "recording/files.h"

namespace cutriage::analyzer {

std::string_view ByteStream::start() {
  constexpr std::size_t wanted = 4096;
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
  constexpr std::size_t block_size = std::size_t{64} * 1024;
  return [fd, name = std::move(name), block = std::string(block_size, '\0')]() mutable {
    const ssize_t size = read(fd, block.data(), block.size());
    if (size < 0) recording::throw_errno("read " + name);
    return std::string_view(block.data(), size);
  };
}

}  // namespace cutriage::analyzer
