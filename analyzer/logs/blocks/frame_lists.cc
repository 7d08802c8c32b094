// Stacks that are printed as one line a frame. A format is a row of the table.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>

#include "analyzer/logs/blocks/block.h"
#include "analyzer/rulebook/pattern.h"
#include "lib/symbols/demangle.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// The groups of a pattern are address, function, module, offset, file and line; `index`, which must
// rise within one stack; and `faulted`, for a line that gives the program counter separately.
struct FrameFormat {
  const char* name;
  std::vector<const char*> frames;
  const char* start = nullptr;         // where a frame's own line is too plain to open a stack
  const char* continuation = nullptr;  // a line that says more of the frame before it
  const char* next_list = nullptr;     // how a line begins after which no frame is this stack's
  bool outermost_first = false;
  bool python = false;
  bool starts_in_handler = false;  // the first frames are those of the signal handler that prints
  bool has_both_languages = false;
  const char* kind = loose_stack;
};

const std::vector<FrameFormat>& frame_formats() {
  static const std::vector<FrameFormat> formats{
      {.name = "glog",  // also folly, and abseil and Ray, which add the frame's size
       .frames =
           {R"(^\s*(?P<faulted>PC: )?@\s+(?:0x|0000)(?P<address>[0-9a-f]+)(?:\s+(?:\d+|\(unknown\))\s)?\s+)"
            R"((?:\(unknown\)|\((?P<module>[^()+]+)\+0x(?P<offset>[0-9a-f]+)\)|(?P<function>.*\S)))"}},
      {.name = "gdb",
       .frames =
           {R"(^#(?P<index>\d+)\s+(?P<function><signal handler called>))",
            R"(^#(?P<index>\d+)\s+(?:0x(?P<address>[0-9a-f]+) in )?(?:\?\?|(?P<function>[^\s0].*?)) \((?:\)|\w+=|$).*?)"
            R"((?: at (?P<file>\S+):(?P<line>\d+)| from (?P<module>\S+))?\s*$)",
            R"(^(?P<faulted>0x)(?P<address>[0-9a-f]{16}) in (?:\?\?|(?P<function>\S.*?)) \((?:\)|\w+=).*?)"
            R"((?: at (?P<file>\S+):(?P<line>\d+)| from (?P<module>\S+))?\s*$)"},
       .continuation =
           R"(^\s+(?:\S.* )?(?:at (?P<file>\S+):(?P<line>\d+)|from (?P<module>/\S+))\s*$)"},
      {.name = "sanitizer",
       .frames =
           {R"(^\s+#(?P<index>\d+) 0x(?P<address>[0-9a-f]+) (?:in (?P<function>.+?))? ?)"
            R"((?:\((?P<module>[^()\s]+)\+0x(?P<offset>[0-9a-f]+)\)(?: \(BuildId.*)?| (?P<file>[^\s:]+):(?P<line>\d+)(?::\d+)?)?$)"}},
      {.name = "c10",
       .frames =
           {R"(frame #(?P<index>\d+): (?:<unknown function>|(?P<function>.+?))(?: \+ (?:0x)?[0-9a-f]+)? )"
            R"(\(0x(?P<address>[0-9a-f]+) in (?P<module>[^()]+)\))",
            R"(^#(?P<index>\d+) (?P<function>\S.*) from (?:\?\?|(?P<file>\S*)):(?P<line>\d+)$)"}},
      {.name = "backtrace",  // glibc's, also as Open MPI, MXNet and UCX number it
       .frames =
           {R"(^\s*(?:\[bt\] \((?P<index>\d+)\) |\[ ?\d+\] |\d+ +)?(?P<module>[\w/.~][^\s()\[]*))"
            R"((?:\((?:\+0x(?P<offset>[0-9a-f]+)|(?P<function>.+)\+0x[0-9a-f]+)?\))? ?\[0x(?P<address>[0-9a-f]+)\](?: (?P<function2>\S.*))?\s*$)"}},
      {.name = "ucx",
       .frames =
           {R"(^\s*(?P<index>\d+) 0x(?P<offset>[0-9a-f]{16}) (?:\?\?\?|(?P<function>.+?))\(\)\s+(?:\?\?\?|(?P<file>\S*)):(?P<line>\d+))"}},
      {.name = "paddle",
       .frames = {R"(^(?P<index>\d+) {1,3}(?P<function>[A-Za-z_].*\S))"},
       .start = R"(^C\+\+ Traceback \(most recent call last\):)",
       .outermost_first = true},
      {.name = "compute-sanitizer",
       .frames =
           {R"(^=========\s+at (?:0x[0-9a-f]+ in (?:(?P<file>[^\s:]+):(?P<line>\d+):)?(?P<function>.+)|)"
            R"((?P<function2>.+)\+0x[0-9a-f]+(?: in (?P<file2>[^\s:]+):(?P<line2>\d+))?)$)",
            R"(^=========\s+Host Frame: ?(?P<module>[/.]\S+) (?:\((?P<function>.+) \+ 0x[0-9a-f]+\) )?\[0x(?P<offset>[0-9a-f]+)\])",
            R"(^=========\s+Host Frame: ?(?P<function>.*?)(?: in (?P<file>[^\s:]+):(?P<line>\d+))? ?\[0x(?P<offset>[0-9a-f]+)\](?: in (?P<module>\S+))?)"},
       .continuation =
           R"(^=========\s+(?:in (?P<module>\S+)$|by thread|Address|Access|and is|Saved host|Device Frame))"},
      {.name = "valgrind",
       .frames =
           {R"(^==\d+==\s+(?:(?P<index>at)|by) 0x(?P<address>[0-9A-F]+): (?:\?\?\?|(?P<function>.+?)))"
            R"((?: \((?:in (?P<module>[^()]+)|(?P<file>[^():]+):(?P<line>\d+))\))?$)"}},
      {.name = "boost",
       .frames = {R"(^\s*(?P<index>\d+)# (?:0x(?P<address>[0-9A-Fa-f]+)|(?P<function>.+?)))"
                  R"((?: at (?P<file>\S+):(?P<line>\d+)| in (?P<module>\S+))?\s*$)"}},
      {.name = "tvm",
       .frames =
           {R"re(^\s*File "(?:<unknown>|(?P<file>[^"]+))", line (?P<line>\d+), in (?:0x(?P<address>[0-9a-f]+)|(?P<function>.*\S)))re"},
       .start = "Segfault encountered !!!"},
      {.name = "jvm",
       .frames =
           {R"(^(?:# )?C  \[(?P<module>[^\]+]+)\+0x(?P<offset>[0-9a-f]+)\](?:  (?P<function>.+)\+0x[0-9a-f]+)?)"}},
      {.name = "julia",
       .frames =
           {R"(^(?:unknown function \(ip: 0x(?P<address>[0-9a-f]+)\)|(?P<function>\S.*?) at (?:(?P<module>\S+) \(unknown line\)|(?P<file>\S+):(?P<line>\d+))))"},
       .start = R"(^(?:unknown function \(ip: 0x|\S+ at \S+ \(unknown line\)))"},
      {.name = "kernel",  // Linux's line in dmesg
       .frames =
           {R"((?P<index>segfault at|general protection|trap [a-z ]+).* ip[ :](?P<address>[0-9a-f]+) .* in (?P<module>[^\s\[]+)\[)"}},
      {.name = "faulthandler",
       .frames = {R"re(^\s*File "(?P<file>[^"]+)", line (?P<line>\d+) in (?P<function>\S+))re"},
       .start = R"(^(?:Current thread 0x[0-9a-f]+.*|Stack) \(most recent call first\):)",
       .python = true},
      {.name = "faulthandler",  // the C stack, from Python 3.14 (_Py_DumpStack)
       .frames =
           {R"re(^\s*Binary file (?:'<unknown>'|"(?P<module>[^"]+)"))re"
            R"((?:, at (?:\+0x(?P<offset>[0-9a-f]+)|(?P<function>\S*)[-+](?:0x)?[0-9a-f]+))? \[0x(?P<address>[0-9a-f]+)\])"},
       .start = R"(^Current thread's C stack trace \(most recent call first\):)",
       .starts_in_handler = true},
      {.name = "py-spy",  // with --native, and with the lines that --locals adds
       .frames =
           {R"(^ {4}(?P<function>\S.*) \((?P<file>[^()]+):(?P<line>\d+)\)\s*$)",
            R"(^ {4}(?:0x(?P<address>[0-9a-f]+)|(?P<function>\S.*)) \((?P<module>[^()]+)\)\s*$)"},
       // Threads have no names unless the program uses threading, whose other threads mostly wait.
       .start = R"(^Thread \w+ \((?:idle|active)(?:\+gil)?\)(?:: "MainThread")?\s*$)",
       .continuation = R"(^ {8})",
       .next_list = "Thread ",
       .has_both_languages = true,
       .kind = "live_stack"},
  };
  return formats;
}

struct ParsedFrame {
  Frame frame;
  std::optional<std::uint64_t> index;
  bool faulted = false;
};

bool parse_frame(const RE2& pattern, std::string_view text, ParsedFrame& parsed) {
  const auto store = [&](const std::string& name, std::string_view value) {
    Frame& frame = parsed.frame;
    if (name == "address") frame.address = leading_number(value, 16).value_or(0);
    if (name == "offset") frame.offset = leading_number(value, 16).value_or(0);
    if (name == "line") frame.line = static_cast<int>(leading_number(value).value_or(0));
    if (name == "function") frame.function = symbols::demangle_symbol(std::string(value));
    if (name == "module") frame.module = value;
    if (name == "file") frame.file = value;
    if (name == "index") parsed.index = leading_number(value).value_or(0);
    if (name == "faulted") parsed.faulted = true;
  };
  return match_groups(pattern, text, store).has_value();
}

struct CompiledFormat {
  const FrameFormat* format;
  std::deque<LazyPattern> frames;
  std::optional<LazyPattern> continuation;
};

class FrameList final : public Block {
 public:
  explicit FrameList(CompiledFormat& format) : compiled_(&format) {}

  bool read(const Line& line) override {
    const FrameFormat& format = *compiled_->format;
    if (has_begun() && format.next_list != nullptr && line.text.starts_with(format.next_list))
      has_ended_ = true;
    if (has_ended_) return false;
    ParsedFrame parsed;
    const auto matches = [&](LazyPattern& pattern) {
      return parse_frame(pattern.get(), line.text, parsed);
    };
    if (std::ranges::none_of(compiled_->frames, matches)) return read_continuation(line);
    if (parsed.faulted ? has_begun() : parsed.index && last_index_ && *parsed.index <= *last_index_)
      return false;
    if (!has_begun()) event_ = event_at(format.kind, line);
    if (parsed.index) last_index_ = parsed.index;
    starts_with_pc_ = starts_with_pc_ || parsed.faulted;
    parsed.frame.python =
        format.python || (format.has_both_languages && parsed.frame.file.ends_with(".py"));
    if (event_.stack.size() < most_block_frames) event_.stack.push_back(std::move(parsed.frame));
    event_.span.last = line.index;
    return true;
  }

  std::vector<Event> close() override {
    Stack& stack = event_.stack;
    if (starts_with_pc_) settle_program_counter(stack);
    if (compiled_->format->starts_in_handler) drop_handler(stack);
    while (!stack.empty() && is_blank(stack.back())) stack.pop_back();
    if (stack.empty()) return {};
    if (compiled_->format->outermost_first) std::ranges::reverse(stack);
    event_.fields["printer"] = compiled_->format->name;
    return {std::move(event_)};
  }

 private:
  [[nodiscard]] bool has_begun() const { return !event_.stack.empty(); }

  static bool is_blank(const Frame& frame) {
    return frame.address == 0 && frame.offset == 0 && frame.function.empty() &&
           frame.module.empty();
  }

  bool read_continuation(const Line& line) {
    if (!has_begun() || !compiled_->continuation) return false;
    ParsedFrame last{event_.stack.back()};
    if (!parse_frame(compiled_->continuation->get(), line.text, last)) return false;
    event_.stack.back() = std::move(last.frame);
    return true;
  }

  // The frames between the program counter and its repeat in the list are the signal handler's.
  // If the list does not repeat it, the next frame is the signal's trampoline.
  static void settle_program_counter(Stack& stack) {
    const auto again =
        std::ranges::find(stack.begin() + 1, stack.end(), stack.front().address, &Frame::address);
    if (is_blank(stack.front())) {
      stack.erase(stack.begin());  // glog could not read it
    } else if (again != stack.end()) {
      stack.erase(stack.begin(), again);
    } else if (stack.size() > 1 && stack[1].function.empty()) {
      stack.erase(stack.begin() + 1);
    }
  }

  // The handler's frames end with the signal's trampoline, which is in libc or the vDSO. A stack
  // without a trampoline was printed on request, and tells of no fault. But somebody who pasted
  // the stack may have left out the handler, which is the interpreter's.
  static void drop_handler(Stack& stack) {
    constexpr std::ptrdiff_t most_handler_frames = 6;
    const auto end = stack.begin() + std::min(most_handler_frames, std::ssize(stack));
    const auto trampoline = std::find_if(stack.begin(), end, [](const Frame& frame) {
      const std::string module = base_name(frame.module);
      return module.empty() || module.starts_with("libc.") || module.starts_with("libc-") ||
             module.starts_with("libpthread") || contains(module, "vdso");
    });
    static const RE2 interpreter("(?:^|/)(?:lib)?python[^/]*$", pattern_options());
    if (trampoline != stack.begin() && stack.front().function != "_Py_DumpStack" &&
        !RE2::PartialMatch(stack.front().module, interpreter))
      return;
    stack.erase(stack.begin(), trampoline == end ? stack.end() : trampoline + 1);
  }

  CompiledFormat* compiled_;
  Event event_;
  std::optional<std::uint64_t> last_index_;
  bool starts_with_pc_ = false;
  bool has_ended_ = false;
};

}  // namespace

std::vector<BlockFormat> frame_list_formats() {
  std::vector<BlockFormat> result;
  for (const FrameFormat& format : frame_formats()) {
    const auto compiled = std::make_shared<CompiledFormat>(CompiledFormat{&format});
    for (const char* pattern : format.frames) compiled->frames.emplace_back(Snippet{pattern});
    const std::string any_frame = fmt::format("{}", fmt::join(format.frames, "|"));
    if (format.continuation != nullptr)
      compiled->continuation.emplace(Snippet{format.continuation});
    result.push_back({format.start != nullptr ? format.start : without_group_names(any_frame),
                      format.python ? 1 : 3,
                      [compiled] { return std::make_unique<FrameList>(*compiled); }});
  }
  return result;
}

}  // namespace cutriage::analyzer
