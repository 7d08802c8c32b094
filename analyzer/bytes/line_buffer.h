// A byte stream as a std::streambuf that knows its current line, for parsers that read an istream.
#pragma once

#include <algorithm>
#include <cstdint>
#include <streambuf>
#include <string>
#include <string_view>

#include "analyzer/bytes/byte_stream.h"

namespace cutriage::analyzer {

class LineBuffer final : public std::streambuf {
 public:
  explicit LineBuffer(ByteStream& stream) : stream_(&stream) {}
  [[nodiscard]] std::uint64_t line() const { return line_; }

 protected:
  int_type underflow() override {
    if (piece_.ends_with('\n')) ++line_;
    if (block_.empty()) block_ = stream_->next();
    if (block_.empty()) return traits_type::eof();
    piece_ = block_.substr(0, std::min(block_.find('\n'), block_.size() - 1) + 1);
    block_.remove_prefix(piece_.size());
    setg(piece_.data(), piece_.data(), piece_.data() + piece_.size());
    return traits_type::to_int_type(piece_.front());
  }

 private:
  ByteStream* stream_;
  std::string_view block_;
  std::string piece_;
  std::uint64_t line_ = 1;
};

}  // namespace cutriage::analyzer
