#include "analyzer/bytes/byte_stream.h"

#include <unistd.h>

#include <memory>
#include <utility>

#include "lib/os/files.h"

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
  constexpr std::size_t block_size = std::size_t{1} << 20U;
  // Not cleared, so that a short file touches little of it.
  const std::shared_ptr<char> block(static_cast<char*>(operator new(block_size)),
                                    [](char* memory) { operator delete(memory); });
  return [fd, name = std::move(name), block] {
    const ssize_t size = read(fd, block.get(), block_size);
    if (size < 0) os::throw_errno("read " + name);
    return std::string_view(block.get(), size);
  };
}

}  // namespace cutriage::analyzer
