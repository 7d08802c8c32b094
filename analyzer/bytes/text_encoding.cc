#include "analyzer/bytes/text_encoding.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>
#include <utility>

#include "lib/os/files.h"

namespace cutriage::analyzer {
namespace {

using namespace std::string_view_literals;

struct Encoding {
  std::string_view mark;
  const char* name;  // null for one that needs no conversion
  std::size_t unit;
};

constexpr std::array<Encoding, 5> marked{{{"\xff\xfe\0\0"sv, "UTF-32LE", 4},
                                          {"\0\0\xfe\xff"sv, "UTF-32BE", 4},
                                          {"\xff\xfe", "UTF-16LE", 2},
                                          {"\xfe\xff", "UTF-16BE", 2},
                                          {"\xef\xbb\xbf", nullptr, 1}}};

Encoding encoding_of(std::string_view start) {
  for (const Encoding& encoding : marked) {
    if (start.starts_with(encoding.mark)) return encoding;
  }
  // Logs are mostly ASCII, so in UTF-16 every other byte is zero.
  std::array<std::size_t, 2> zeros{};
  for (std::size_t i = 0; i < start.size(); ++i) zeros.at(i % 2) += start[i] == '\0' ? 1 : 0;
  if (zeros[1] > start.size() / 3 && zeros[0] <= start.size() / 20) return {"", "UTF-16LE", 2};
  if (zeros[0] > start.size() / 3 && zeros[1] <= start.size() / 20) return {"", "UTF-16BE", 2};
  return {"", nullptr, 1};
}

class Converter {
 public:
  Converter(ByteStream& stream, const Encoding& encoding) : stream_(&stream), encoding_(encoding) {
    if (encoding.name == nullptr) return;
    iconv_t handle = iconv_open("UTF-8", encoding.name);
    if (reinterpret_cast<std::intptr_t>(handle) == -1)
      os::throw_errno(std::string("convert from ") + encoding.name);
    handle_.reset(handle, iconv_close);
  }

  std::string_view operator()() {
    for (std::string_view block = stream_->next(); !block.empty(); block = stream_->next()) {
      block.remove_prefix(std::exchange(encoding_.mark, {}).size());
      if (handle_) block = convert(block);
      if (!block.empty()) return block;
    }
    return {};
  }

 private:
  std::string_view convert(std::string_view block) {
    unconverted_ += block;
    converted_.resize(2 * unconverted_.size());
    char* in = unconverted_.data();
    char* out = converted_.data();
    std::size_t in_left = unconverted_.size();
    std::size_t out_left = converted_.size();
    while (iconv(handle_.get(), &in, &in_left, &out, &out_left) == static_cast<std::size_t>(-1) &&
           errno == EILSEQ) {
      in += encoding_.unit;
      in_left -= encoding_.unit;
    }
    unconverted_.erase(0, unconverted_.size() - in_left);  // what is left is part of a character
    return {converted_.data(), converted_.size() - out_left};
  }

  ByteStream* stream_;
  Encoding encoding_;
  std::shared_ptr<void> handle_;
  std::string unconverted_;
  std::string converted_;
};

}  // namespace

ByteStream as_utf8(ByteStream& stream) {
  return ByteStream(Converter(stream, encoding_of(stream.start())));
}

bool looks_binary(std::string_view start) {
  // A log that was rotated under its writer begins with a run of NULs, which counts once.
  std::size_t controls = 0;
  std::size_t others = 0;
  unsigned char previous = 1;
  for (const unsigned char byte : start) {
    const bool is_control = byte < '\a' || (byte > '\r' && byte < '\x1b');
    if (byte != 0 || previous != 0) ++(is_control ? controls : others);
    previous = byte;
  }
  return controls * 25 > others;
}

}  // namespace cutriage::analyzer
