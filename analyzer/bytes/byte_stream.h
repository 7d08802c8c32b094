#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace cutriage::analyzer {

// Bytes that are read once, from start to end, with a look at the first few.
class ByteStream {
 public:
  // Gives the next block, valid until the next call, or an empty one at the end.
  using Source = std::function<std::string_view()>;

  explicit ByteStream(Source source) : source_(std::move(source)) {}

  // The first 4 KiB or more, unless there are fewer. Call it before next().
  std::string_view start();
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
