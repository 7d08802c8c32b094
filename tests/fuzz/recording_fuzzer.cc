// The input is a whole job folder. Its binary files are megabytes of zeros with a few records, so
// the input holds only the records, and a mutation lands on one. Two marks give it a structure:
//
//   "\xfeF" NAME "\n"    starts a file
//   "\xfe@" OFFSET       goes on at this offset (three bytes, little-endian), with zeros before it

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>
#include <random>
#include <span>
#include <string>

#include "harness.h"

namespace {

constexpr std::string_view file_mark = "\376F";
constexpr std::string_view offset_mark = "\376@";
constexpr std::size_t offset_size = 3;
constexpr std::size_t largest_file = std::size_t{4} << 20U;
constexpr int most_files = 12;

std::string_view take_until(std::string_view& text, std::string_view mark) {
  const std::string_view taken = text.substr(0, text.find(mark));
  text.remove_prefix(std::min(text.size(), taken.size() + mark.size()));
  return taken;
}

std::string content_of(std::string_view pieces) {
  std::string content(take_until(pieces, offset_mark));
  while (pieces.size() >= offset_size) {
    std::size_t offset = 0;
    std::memcpy(&offset, pieces.data(), offset_size);
    offset %= largest_file;
    pieces.remove_prefix(offset_size);
    const std::string_view piece = take_until(pieces, offset_mark);
    content.resize(std::max(content.size(), offset + piece.size()));
    piece.copy(content.data() + offset, piece.size());
  }
  return content;
}

// Changes digits and binary values in place, so that JSON stays JSON and records keep their
// offsets.
void change_numbers(std::span<std::uint8_t> input, std::minstd_rand& random) {
  constexpr std::array<std::uint8_t, 6> extremes{0, 1, 2, 0x7f, 0x80, 0xff};
  constexpr std::size_t mark_size = offset_mark.size() + offset_size;
  for (auto count = 1U << (random() % 9); count > 0; --count) {
    const std::size_t at = mark_size + (random() % (input.size() - mark_size));
    if (std::ranges::count(input.subspan(at + 1 - mark_size, mark_size), 0xfe) != 0) continue;
    if (std::isdigit(input[at]) != 0) {
      input[at] = '1' + (random() % 9);
    } else if (std::isprint(input[at]) == 0 && input[at] != '\n') {
      input[at] = extremes[random() % extremes.size()];
    }
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  std::minstd_rand random(seed);
  if (size < 64 || random() % 3 == 0) return LLVMFuzzerMutate(data, size, most);
  change_numbers({data, size}, random);
  return size;
}
// NOLINTEND(readability-identifier-naming)

void cutriage::fuzz::try_input(std::string_view input) {
  const std::filesystem::path folder = empty_folder();
  take_until(input, file_mark);
  for (int i = 0; i < most_files && !input.empty(); ++i) {
    std::string_view file = take_until(input, file_mark);
    std::string name(take_until(file, "\n"));
    std::erase(name, '/');
    write_file(folder / name, content_of(file));
  }
  analyze(folder);
}
