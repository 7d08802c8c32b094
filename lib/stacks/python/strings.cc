#include "lib/stacks/python/strings.h"

#include <algorithm>
#include <optional>

namespace cutriage::stacks::python {
namespace {

constexpr std::string_view ellipsis = "...";

struct Characters {
  std::uint64_t address;
  std::uint64_t count;
  unsigned width;
  bool is_ascii;
};

std::optional<Characters> characters_of(const Memory& memory, const Layout& layout,
                                        std::uint64_t object) {
  const auto count = memory.word_at(object + layout.string_length);
  const auto state = memory.value_at<std::uint32_t>(object + layout.string_state);
  if (!count || !state) return std::nullopt;
  const unsigned flags = *state >> (layout.free_threaded && layout.minor >= 14 ? 8U : 2U);
  const unsigned width = flags & 7U;
  const bool is_compact = (flags & 8U) != 0;
  const bool is_ascii = (flags & 16U) != 0;
  if (width != 1 && width != 2 && width != 4) return std::nullopt;

  std::uint64_t address = object + layout.string_ascii_data;
  if (!is_ascii || !is_compact) address += layout.minor < 12 ? 24 : 16;
  if (!is_compact) address = memory.word_at(address).value_or(0);
  return Characters{address, *count, width, is_ascii && width == 1};
}

// Writes the character just before `end`, and returns where it starts.
std::size_t prepend(std::uint32_t character, std::span<char> buffer, std::size_t end) {
  // A byte of a file name that is not UTF-8 is kept as a lone surrogate.
  if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff)) {
    buffer[--end] = static_cast<char>(character);
    return end;
  }
  const unsigned size = character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
  for (unsigned i = 1; i < size; ++i, character >>= 6U) {
    buffer[--end] = static_cast<char>(0x80U | (character & 63U));
  }
  buffer[--end] = static_cast<char>((0xf00U >> size) | character);
  return end;
}

}  // namespace

std::string_view read_string(const Memory& memory, const Layout& layout, std::uint64_t object,
                             std::span<char> buffer) {
  const std::optional<Characters> text = characters_of(memory, layout, object);
  if (!text) return {};
  if (text->is_ascii && text->count <= buffer.size()) {
    if (!memory.copy_out(text->address, std::as_writable_bytes(buffer.first(text->count)))) {
      return {};
    }
    return {buffer.data(), text->count};
  }

  std::size_t start = buffer.size();
  std::uint64_t left = text->count;
  for (; left != 0 && start >= ellipsis.size() + sizeof(std::uint32_t); --left) {
    std::uint32_t character = 0;
    const auto bytes = std::as_writable_bytes(std::span(&character, 1)).first(text->width);
    if (!memory.copy_out(text->address + ((left - 1) * text->width), bytes)) return {};
    start = prepend(character, buffer, start);
  }
  if (left != 0) {
    start -= ellipsis.size();
    std::ranges::copy(ellipsis, &buffer[start]);
  }
  return {buffer.data() + start, buffer.size() - start};
}

}  // namespace cutriage::stacks::python
