// A file, a pipe or an archive's member, as blocks of bytes that are read once and in order.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace cutriage::analyzer {

class ByteStream {
 public:
  // Gives the next block, valid until the next call, or an empty one at the end.
  using Source = std::function<std::string_view()>;

  explicit ByteStream(Source source) : source_(std::move(source)) {}

  // Peeks at the first `wanted` bytes or more, or all of a shorter stream. Call before next().
  std::string_view start(std::size_t wanted = 4096);
  std::string_view next();

 private:
  Source source_;
  std::string start_;
  bool start_taken_ = false;
  bool ended_ = false;
};

// Throws on an error, with `name` in the message.
ByteStream::Source read_descriptor(int fd, std::string name);

}  // namespace cutriage::analyzer
