#include "lib/recording/reader/stack_reader.h"

#include <bit>
#include <limits>

#include "lib/recording/format/stack_format.h"
#include "lib/recording/reader/field_reader.h"

namespace cutriage::recording {
namespace {

using layout::SiteNode;

constexpr std::size_t deepest = std::tuple_size_v<decltype(layout::Stack::addresses)>;
constexpr std::size_t longest_text = 1024;

std::string text_at(std::span<const char> texts, std::size_t offset) {
  if (offset >= texts.size()) return "";
  return text_of(texts.subspan(offset, std::min(longest_text, texts.size() - offset)));
}

int line_of(std::uint32_t stored) {
  return stored <= std::numeric_limits<int>::max() ? static_cast<int>(stored) : 0;
}

const SiteNode* node_of(const layout::SiteTable& table, std::uint64_t id) {
  return id != 0 && id <= table.nodes.size() ? &table.nodes[id - 1] : nullptr;
}

std::vector<PythonFrame> python_frames_from(const layout::SiteTable& table, std::uint64_t id) {
  constexpr std::size_t unit = layout::SitePlace::text_unit;
  std::vector<PythonFrame> frames;
  for (const SiteNode* node = node_of(table, id);
       node != nullptr && node->state == SiteNode::python && frames.size() < deepest;
       node = node_of(table, node->caller)) {
    const auto place = std::bit_cast<layout::SitePlace>(node->value);
    frames.push_back({text_at(table.texts, place.function * unit),
                      text_at(table.texts, place.file * unit), line_of(place.line)});
  }
  return frames;
}

}  // namespace

RawStack parse_stack(const layout::Stack& stored) {
  const auto addresses = first(stored.addresses, stored.depth);
  return {{addresses.begin(), addresses.end()},
          stored.module_generation,
          parse_python_stack(stored.python)};
}

PythonStack parse_python_stack(const layout::PythonStack& stored) {
  PythonStack stack{.unread_version = stored.unread_version,
                    .others_left_out = stored.others_left_out};
  auto others = first(stored.others, stored.other_count);
  const auto frames = first(stored.frames, stored.depth);
  for (std::size_t i = 0; i < frames.size(); ++i) {
    for (; !others.empty() && others.front().first_frame <= i; others = others.subspan(1)) {
      stack.others.push_back({others.front().tid});
    }
    const layout::PythonFrame& frame = frames[i];
    (stack.others.empty() ? stack.frames : stack.others.back().frames)
        .push_back({text_at(stored.texts, frame.function),
                    text_at(stored.texts, frame.folder) + text_at(stored.texts, frame.file),
                    line_of(frame.line), frame.evaluation});
  }
  return stack;
}

RawStack parse_site(const layout::SiteTable& table, std::uint32_t site) {
  RawStack stack;
  const SiteNode* node = node_of(table, site);
  if (node != nullptr && node->state == SiteNode::pair) {
    stack.python.frames = python_frames_from(table, node->value);
    node = node_of(table, node->caller);
  } else if (node != nullptr && node->state == SiteNode::unread_python) {
    stack.python.unread_version = static_cast<std::uint32_t>(node->value);
    node = node_of(table, node->caller);
  }
  for (; node != nullptr && node->state >= SiteNode::first_generation &&
         stack.addresses.size() < deepest;
       node = node_of(table, node->caller)) {
    if (stack.addresses.empty()) stack.module_generation = node->state - SiteNode::first_generation;
    stack.addresses.push_back(node->value);
  }
  return stack;
}

}  // namespace cutriage::recording
