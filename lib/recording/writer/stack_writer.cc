#include "lib/recording/writer/stack_writer.h"

#include <bit>
#include <limits>
#include <optional>

#include "lib/recording/format/fields.h"

namespace cutriage::recording {
namespace {

using layout::PythonStack;
using layout::SiteNode;
using layout::SitePlace;
using layout::SiteTable;

constexpr std::size_t most_probes = 64;
constexpr std::size_t frames_kept_for_user = 16;
constexpr std::size_t text_kept_for_user = 512;

std::uint64_t spread(std::uint64_t value) { return value * 0x9e3779b97f4a7c15 >> 32U; }

std::uint32_t kind_of(std::uint32_t state) {
  return std::min<std::uint32_t>(state, SiteNode::first_generation);
}

std::uint32_t add_node(SiteTable& table, const SiteNode& wanted) {
  const std::uint64_t hash = spread((wanted.value * 31) + wanted.caller);
  const std::uint64_t step = spread(hash) | 1U;  // neighbours would clog at two thirds full
  for (std::size_t probe = 0; probe < most_probes; ++probe) {
    const std::size_t index = (hash + (probe * step)) % table.nodes.size();
    SiteNode& node = table.nodes[index];
    const std::atomic_ref state(node.state);
    std::uint32_t seen = state.load(std::memory_order_acquire);
    if (seen == SiteNode::unused && state.compare_exchange_strong(seen, SiteNode::being_written)) {
      node.value = wanted.value;
      node.caller = wanted.caller;
      publish(node.state, wanted.state);
      return index + 1;
    }
    if (kind_of(seen) == kind_of(wanted.state) && node.value == wanted.value &&
        node.caller == wanted.caller) {
      return index + 1;
    }
  }
  table.overflowed = 1;
  return 0;
}

// Stores `head` and `tail` as one text. 0, which reads as empty, if there is no room.
std::uint16_t append_site_text(SiteTable& table, std::string_view head, std::string_view tail) {
  const std::uint32_t units = ((head.size() + tail.size()) / SitePlace::text_unit) + 1;
  const std::uint32_t room = (table.texts.size() / SitePlace::text_unit) - 1;
  const std::atomic_ref used(table.text_units_used);
  std::uint32_t before = used.load();
  do {
    if (before > room || units > room - before) return 0;
  } while (!used.compare_exchange_weak(before, before + units));
  char* place = &table.texts[std::size_t{before + 1} * SitePlace::text_unit];
  std::ranges::copy(tail, std::ranges::copy(head, place).out);
  return before + 1;
}

bool is_site_text(const SiteTable& table, std::size_t unit, std::string_view head,
                  std::string_view tail) {
  const std::size_t offset = unit * SitePlace::text_unit;
  if (offset + head.size() + tail.size() >= table.texts.size()) return false;
  const char* text = &table.texts[offset];
  return std::string_view(text, head.size()) == head &&
         std::string_view(text + head.size(), tail.size()) == tail &&
         text[head.size() + tail.size()] == '\0';
}

std::uint16_t add_site_text(SiteTable& table, std::string_view head, std::string_view tail) {
  std::uint64_t hash = head.size();
  for (const unsigned char letter : tail) hash = (hash * 31) + letter;
  for (std::size_t probe = 0; probe < most_probes; ++probe) {
    const std::atomic_ref slot(table.text_index[(spread(hash) + probe) % table.text_index.size()]);
    std::uint16_t unit = slot.load(std::memory_order_acquire);
    if (unit == 0) {
      const std::uint16_t added = append_site_text(table, head, tail);
      if (added == 0) break;
      if (slot.compare_exchange_strong(unit, added)) return added;
    }
    if (is_site_text(table, unit, head, tail)) return unit;
  }
  table.overflowed = 1;
  return 0;
}

// 0 unless all of the frames had room.
std::uint32_t add_python_nodes(SiteTable& table, const PythonStack& stack) {
  std::uint32_t node = 0;
  for (std::size_t i = stack.depth; i-- > 0;) {
    const layout::PythonFrame& frame = stack.frames[i];
    // importlib has 5 of 6 frames in a nested import; importing PyTorch would fill half the table.
    if (std::string_view(&stack.texts[frame.file]).starts_with("<frozen importlib")) continue;
    const SitePlace place{
        add_site_text(table, "", &stack.texts[frame.function]),
        add_site_text(table, &stack.texts[frame.folder], &stack.texts[frame.file]), frame.line};
    if (place.function == 0 || place.file == 0) return 0;
    node = add_node(table, {std::bit_cast<std::uint64_t>(place), node, SiteNode::python});
    if (node == 0) break;
  }
  return node;
}

std::optional<std::uint16_t> add_text(PythonStack& stack, std::string_view text, std::size_t room) {
  text = {text.data(), std::min(text.find('\0'), text.size())};
  for (std::size_t offset = 0; offset < stack.texts_size;) {
    const std::string_view stored = &stack.texts[offset];
    if (stored == text) return offset;
    offset += stored.size() + 1;
  }
  const std::uint16_t offset = stack.texts_size;
  if (offset + text.size() >= room) return std::nullopt;
  store_text(std::span(stack.texts).subspan(offset), text);
  stack.texts_size += text.size() + 1;
  return offset;
}

}  // namespace

std::uint32_t add_site(SiteTable& table, const layout::Stack& stack) {
  const std::uint32_t native = SiteNode::first_generation + stack.module_generation;
  std::uint32_t site = 0;
  for (std::uint32_t i = stack.depth; i-- > 0;) {
    site = add_node(table, {stack.addresses[i], site, native});
    if (site == 0) return 0;
  }
  if (stack.python.unread_version != 0) {
    return add_node(table, {stack.python.unread_version, site, SiteNode::unread_python});
  }
  const std::uint32_t python = add_python_nodes(table, stack.python);
  return python == 0 ? site : add_node(table, {python, site, SiteNode::pair});
}

bool add_python_frame(PythonStack& stack, std::string_view function, std::string_view file,
                      int line, unsigned evaluation) {
  constexpr std::string_view packages = "-packages/";
  const std::size_t root = file.find(packages);
  const bool is_installed = root != std::string_view::npos;
  if (stack.depth + (is_installed ? frames_kept_for_user : 0) >= stack.frames.size()) return false;

  const std::size_t room = stack.texts.size() - (is_installed ? text_kept_for_user : 0);
  const std::string_view folder(file.data(),
                                is_installed ? root + packages.size() : file.rfind('/') + 1);
  file.remove_prefix(folder.size());
  const auto folder_at = add_text(stack, folder, room);
  const auto file_at = add_text(stack, file, room);
  const auto function_at = add_text(stack, function, room);
  if (!folder_at || !file_at || !function_at) return false;
  constexpr unsigned last_evaluation = std::numeric_limits<std::uint16_t>::max();
  stack.frames[stack.depth] = {*function_at, *folder_at, *file_at,
                               static_cast<std::uint16_t>(std::min(evaluation, last_evaluation)),
                               static_cast<std::uint32_t>(line)};
  publish(stack.depth, stack.depth + 1);
  return true;
}

bool begin_other_python_thread(PythonStack& stack, int tid) {
  if (stack.other_count == stack.others.size() ||
      stack.depth + frames_kept_for_user >= stack.frames.size() ||
      stack.texts_size + text_kept_for_user >= stack.texts.size()) {
    ++stack.others_left_out;
    return false;
  }
  stack.others[stack.other_count] = {tid, stack.depth};
  publish(stack.other_count, stack.other_count + 1);
  return true;
}

}  // namespace cutriage::recording
