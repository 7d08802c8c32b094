#include "analyzer/bytes/text_encoding.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>
#include <utility>

#include "lib/os/files.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

using namespace std::string_view_literals;

struct Encoding {
  std::string_view mark;
  const char* name = nullptr;  // for iconv; null for UTF-8
  std::size_t unit = 1;        // the bytes to skip at an invalid character
};

// The first mark that fits counts, and UTF-32LE's starts with UTF-16LE's.
constexpr std::array<Encoding, 6> encodings{{{"\xff\xfe\0\0"sv, "UTF-32LE", 4},
                                             {"\0\0\xfe\xff"sv, "UTF-32BE", 4},
                                             {"\xff\xfe", "UTF-16LE", 2},
                                             {"\xfe\xff", "UTF-16BE", 2},
                                             {"\xef\xbb\xbf"},
                                             {""}}};

class Converter {
 public:
  explicit Converter(const Encoding& encoding) : unit_(encoding.unit) {
    if (encoding.name == nullptr) return;
    iconv_t handle = iconv_open("UTF-8", encoding.name);
    if (reinterpret_cast<std::intptr_t>(handle) == -1)
      os::throw_errno(std::string("convert from ") + encoding.name);
    handle_.reset(handle, iconv_close);
  }

  // Valid until the next call.
  std::string_view convert(std::string_view block) {
    if (!handle_) return block;
    unconverted_ += block;
    converted_.resize(2 * unconverted_.size());
    char* in = unconverted_.data();
    char* out = converted_.data();
    std::size_t in_left = unconverted_.size();
    std::size_t out_left = converted_.size();
    while (iconv(handle_.get(), &in, &in_left, &out, &out_left) == static_cast<std::size_t>(-1) &&
           errno == EILSEQ) {
      in += unit_;
      in_left -= unit_;
    }
    unconverted_.erase(0, unconverted_.size() - in_left);  // what is left is part of a character
    return {converted_.data(), converted_.size() - out_left};
  }

 private:
  std::size_t unit_;
  std::shared_ptr<void> handle_;
  std::string unconverted_;
  std::string converted_;
};

}  // namespace

ByteStream as_utf8(ByteStream& stream) {
  const Encoding& encoding = *std::ranges::find_if(
      encodings, [&](const Encoding& each) { return stream.start().starts_with(each.mark); });
  return ByteStream([&stream, mark = encoding.mark, converter = Converter(encoding)]() mutable {
    for (std::string_view block = stream.next(); !block.empty(); block = stream.next()) {
      block = converter.convert(block.substr(std::exchange(mark, {}).size()));
      if (!block.empty()) return block;
    }
    return std::string_view();
  });
}

const char* unmarked_utf16(std::string_view start) {
  for (const char* name : {"UTF-16LE", "UTF-16BE"}) {
    Converter converter({.name = name, .unit = 2});
    const std::string_view text = converter.convert(start);
    // Only ASCII is shorter in UTF-8 than in UTF-16.
    if (text.size() < start.size() && !contains(text, "\0"sv) && !looks_binary(text)) return name;
  }
  return nullptr;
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
