#include "lib/stacks/python/layout.h"

#include <array>
#include <string_view>

namespace cutriage::stacks::python {
namespace {

Layout with_frame_objects(int minor) {
  return {.minor = minor,
          .runtime_interpreters = 32,
          .interpreter_threads = 8,
          .gil_holder = minor == 8 ? 1160U : 360U,
          .gil_locked = minor == 8 ? 1168U : 368U,
          .thread_id = 176,
          .thread_frame = 24,
          .frame_previous = 24,
          .frame_code = 32,
          .frame_instruction = minor == 10 ? 96U : 104U,
          .frame_locals = minor == 10 ? 352U : 360U,
          .code_file = 104,
          .code_name = 112,
          .code_lines = 120,
          .code_first_line = 40};
}

constexpr Layout python_3_11{.minor = 11,
                             .runtime_interpreters = 40,
                             .interpreter_threads = 16,
                             .gil_holder = 368,
                             .gil_locked = 376,
                             .thread_id = 152,
                             .thread_frame = 56,
                             .cframe_frame = 8,
                             .frame_previous = 48,
                             .frame_code = 32,
                             .frame_instruction = 56,
                             .frame_entry = 68,
                             .frame_locals = 72,
                             .code_file = 112,
                             .code_name = 120,
                             .code_lines = 136,
                             .code_first_line = 72,
                             .code_instructions = 184};

constexpr Layout python_3_12{.minor = 12,
                             .runtime_interpreters = 40,
                             .interpreter_threads = 72,
                             .interpreter_gil = 384,
                             .gil_holder = 8,
                             .gil_locked = 16,
                             .thread_id = 136,
                             .thread_frame = 56,
                             .frame_previous = 8,
                             .frame_instruction = 56,
                             .frame_entry = 70,
                             .frame_locals = 72,
                             .code_file = 112,
                             .code_name = 120,
                             .code_lines = 136,
                             .code_first_line = 68,
                             .code_instructions = 192,
                             .string_ascii_data = 40};

// From 3.13 on, _PyRuntime starts with a table of offsets, _Py_DebugOffsets. These are the places
// in that table; 0 for what a version lacks.
struct Published {
  Layout::Offset Layout::* member;
  std::array<std::uint16_t, newest_minor - 12> from_3_13;
};

constexpr auto published = std::to_array<Published>({
    {&Layout::runtime_interpreters, {40, 40, 40}}, {&Layout::interpreter_next, {64, 64, 64}},
    {&Layout::interpreter_threads, {72, 72, 72}},  {&Layout::gil_locked, {136, 144, 144}},
    {&Layout::gil_holder, {144, 152, 152}},        {&Layout::thread_next, {168, 192, 192}},
    {&Layout::thread_frame, {184, 208, 208}},      {&Layout::thread_id, {192, 216, 240}},
    {&Layout::frame_previous, {232, 256, 320}},    {&Layout::frame_code, {240, 264, 328}},
    {&Layout::frame_instruction, {248, 272, 336}}, {&Layout::frame_entry, {264, 288, 352}},
    {&Layout::frame_tlbc_index, {0, 304, 368}},    {&Layout::code_file, {280, 320, 384}},
    {&Layout::code_name, {288, 328, 392}},         {&Layout::code_lines, {304, 344, 408}},
    {&Layout::code_first_line, {312, 352, 416}},   {&Layout::code_instructions, {344, 384, 448}},
    {&Layout::code_tlbc, {0, 392, 456}},           {&Layout::object_type, {360, 408, 472}},
    {&Layout::bytes_size, {520, 600, 696}},        {&Layout::bytes_data, {528, 608, 704}},
    {&Layout::string_state, {544, 624, 720}},      {&Layout::string_length, {552, 632, 728}},
    {&Layout::string_ascii_data, {560, 640, 736}}, {&Layout::frame_locals, {256, 280, 344}},
    {&Layout::tuple_items, {408, 456, 552}},
});

std::optional<Layout> read_published(const Memory& memory, int minor, std::uint64_t runtime) {
  struct Start {
    std::array<char, 8> cookie;
    std::uint64_t version;
    std::uint64_t free_threaded;
  };
  const auto start = memory.value_at<Start>(runtime);
  if (!start || std::string_view(start->cookie.data(), start->cookie.size()) != "xdebugpy") {
    return std::nullopt;
  }
  Layout layout{.minor = minor, .free_threaded = start->free_threaded != 0};
  for (const Published& entry : published) {
    const std::uint64_t place = entry.from_3_13[minor - 13];
    if (place == 0) continue;
    const auto offset = memory.word_at(runtime + place);
    if (!offset || *offset > (1U << 20U)) return std::nullopt;
    layout.*entry.member = static_cast<Layout::Offset>(*offset);
  }
  return layout;
}

}  // namespace

std::optional<Layout> layout_of(const Memory& memory, std::uint32_t version,
                                std::uint64_t runtime) {
  const auto minor = static_cast<int>((version >> 16U) & 0xffU);
  const bool is_release = (version & 0xf0U) == 0xf0U;
  if (version >> 24U != 3 || minor < 8 || minor > newest_minor || !is_release) return std::nullopt;
  if (minor <= 10) return with_frame_objects(minor);
  if (minor <= 12) return minor == 11 ? python_3_11 : python_3_12;
  return read_published(memory, minor, runtime);
}

}  // namespace cutriage::stacks::python
