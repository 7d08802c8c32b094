#include "analyzer/bytes/byte_stream.h"

#include <unistd.h>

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
  // The block is not zeroed, so that a short file touches few of its pages.
  const std::shared_ptr<char> block(static_cast<char*>(operator new(os::mib)),
                                    [](char* memory) { operator delete(memory); });
  return [fd, name = std::move(name), block] {
    const ssize_t size = TEMP_FAILURE_RETRY(read(fd, block.get(), os::mib));
    if (size < 0) os::throw_errno("read " + name);
    return std::string_view(block.get(), size);
  };
}

}  // namespace cutriage::analyzer
