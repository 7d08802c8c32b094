// Native stacks, which are printed as one line a frame.

#include <array>
#include <charconv>

#include "analyzer/knowledge/pattern.h"
#include "analyzer/readers/blocks/block.h"
#include "symbols/demangle.h"

namespace cutriage::analyzer {
namespace {

// The groups are address, function, module, offset, file and line.
constexpr std::array frame_patterns{
    // glog
    R"(^\s*@\s+0x(?P<address>[0-9a-f]+)\s+(?:\(unknown\)|\((?P<module>[^()+]+)\+0x(?P<offset>[0-9a-f]+)\)|(?P<function>.*\S)))",
};

std::uint64_t parse_integer(std::string_view digits, int base) {
  std::uint64_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number, base);
  return number;
}

void store_group(Frame& frame, std::string_view name, std::string_view text) {
  if (name == "address") frame.address = parse_integer(text, 16);
  if (name == "offset") frame.offset = parse_integer(text, 16);
  if (name == "line") frame.line = static_cast<int>(parse_integer(text, 10));
  if (name == "function") frame.function = symbols::demangle_symbol(std::string(text));
  if (name == "module") frame.module = text;
  if (name == "file") frame.file = text;
}

class FrameList final : public Block {
 public:
  explicit FrameList(const RE2& pattern) : pattern_(&pattern) {}

  bool read(const Line& line) override {
    Frame frame;
    if (!match_groups(*pattern_, line.text, [&](const std::string& name, std::string_view text) {
          store_group(frame, name, text);
        })) {
      return false;
    }
    if (event_.stack.empty()) event_ = event_at(loose_stack, line);
    if (event_.stack.size() < most_block_frames) event_.stack.push_back(std::move(frame));
    event_.last_line = line.number;
    return true;
  }

  std::vector<Event> close() override { return {std::move(event_)}; }

 private:
  const RE2* pattern_;
  Event event_;
};

}  // namespace

std::vector<BlockFormat> frame_list_formats() {
  std::vector<BlockFormat> formats;
  for (const char* source : frame_patterns) {
    const auto pattern = std::make_shared<LazyPattern>(Snippet{source});
    formats.push_back(
        {source, 2, [pattern] { return std::make_unique<FrameList>(pattern->get()); }});
  }
  return formats;
}

}  // namespace cutriage::analyzer
