#include "lib/stacks/python/frames.h"

#include <algorithm>

#include "lib/stacks/python/line_table.h"
#include "lib/stacks/python/strings.h"

namespace cutriage::stacks::python {
namespace {

constexpr unsigned most_steps = 65536;

}  // namespace

std::optional<Frame> Frames::next() {
  const Layout& layout = *layout_;
  while (frame_ != 0 && ++steps_ <= most_steps && decoded_ < places_.size()) {
    const std::uint64_t frame = frame_;
    const unsigned evaluation = evaluation_;
    frame_ = field(frame + layout.frame_previous);
    const auto entry = field<std::uint8_t>(frame + layout.frame_entry);
    if (layout.minor >= 12 && entry >= owned_by_evaluator) {
      ++evaluation_;
      continue;
    }
    if (layout.minor < 11 || (layout.minor == 11 && entry != 0)) ++evaluation_;

    const std::uint64_t code = field(frame + layout.frame_code) & ~tag_bits;
    if (!is_wanted(frame, code)) continue;
    if (field(code + layout.object_type) != code_type_) break;
    ++decoded_;
    const std::uint64_t name = field(code + layout.code_name);
    const std::uint64_t file = field(code + layout.code_file);
    const int line = line_of(frame, code);
    // From 3.13 on, a specialized call of a class has a hidden frame below __init__.
    if (name == file && line == 0) continue;
    const std::string_view function = read_string(*memory_, layout, name, function_);
    if (function.empty()) continue;
    return Frame{function, read_string(*memory_, layout, file, file_), line, evaluation, code};
  }
  frame_ = 0;
  return std::nullopt;
}

bool Frames::is_wanted(std::uint64_t frame, std::uint64_t code) {
  const std::uint64_t mixed = ((code << 16U) ^ instruction_of(frame)) * 0x9e3779b97f4a7c15;
  places_[decoded_] = static_cast<std::uint32_t>(mixed >> 32U);
  const auto earlier = std::span(places_).first(decoded_);
  return decoded_ < given_in_full || std::ranges::find(earlier, places_[decoded_]) == earlier.end();
}

std::uint64_t Frames::instruction_of(std::uint64_t frame) const {
  const std::uint64_t place = frame + layout_->frame_instruction;
  if (layout_->minor >= 11) return field(place);
  const std::int64_t index = memory_->value_at<std::int32_t>(place).value_or(-1);
  return layout_->minor == 10 ? 2 * index : index;
}

int Frames::line_of(std::uint64_t frame, std::uint64_t code) const {
  const Layout& layout = *layout_;
  std::uint64_t start = layout.minor >= 11 ? code + layout.code_instructions : 0;
  if (layout.code_tlbc != 0) {
    const std::uint64_t copy = field<std::uint32_t>(frame + layout.frame_tlbc_index);
    if (copy != 0) start = field(field(code + layout.code_tlbc) + (sizeof(start) * (1 + copy)));
  }
  const auto offset = static_cast<std::int64_t>(instruction_of(frame) - start);
  if (offset < -2) return 0;
  const std::uint64_t lines = field(code + layout.code_lines);
  const std::uint64_t size = field(lines + layout.bytes_size);
  const auto first_line = field<std::int32_t>(code + layout.code_first_line);
  if (size == 0 && field(lines + layout.object_type) == 0) return 0;
  return line_at(*memory_, {layout.minor, lines + layout.bytes_data, size, first_line}, offset);
}

}  // namespace cutriage::stacks::python
