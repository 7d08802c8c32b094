// A kernel's exception, as the driver prints it while it writes a GPU core dump, and as cuda-gdb
// does.

#include <algorithm>

#include "analyzer/logs/blocks/block.h"
#include "analyzer/model/gpu_fault.h"
#include "lib/symbols/demangle.h"
#include "lib/symbols/gpu/exceptions.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// The formats are those in driver 595's libcudadebugger.
class DriverException final : public Block {
 public:
  bool read(const Line& line) override {
    static const RE2 opening(R"(exception of type CUDBG_EXCEPTION_\w+ \((\d+)\))",
                             pattern_options());
    static const RE2 frame(R"(coredump:\s+#\d+\s+0x([0-9a-fA-F]{1,16})\s+(\S+))",
                           pattern_options());
    static const RE2 detail(R"(coredump:\s+(?:- |Stack trace))", pattern_options());
    const auto text = piece(line.text);
    if (event_.kind.empty()) {
      event_ = event_at(gpu_fault_kind, line);
      std::uint32_t number = 0;
      RE2::PartialMatch(text, opening, &number);
      fault_.exception = symbols::gpu_exception_name(number);
      return true;
    }
    std::uint64_t address = 0;
    std::string symbol;
    if (!RE2::PartialMatch(text, frame, RE2::Hex(&address), &symbol))
      return RE2::PartialMatch(text, detail);
    if (symbol.starts_with('$')) symbol.erase(0, symbol.rfind('$') + 1);
    fault_.kernel = symbols::demangle_symbol(symbol);  // the outermost frame comes last
    if (event_.stack.size() < most_block_frames)
      event_.stack.push_back({{.address = address, .function = fault_.kernel}});
    return true;
  }

  std::vector<Event> close() override {
    describe_gpu_fault(fault_, event_);
    return {std::move(event_)};
  }

 private:
  Event event_;
  GpuFault fault_;
};

// The frames that cuda-gdb prints are where the thread stopped. Only "triggered at" is the fault.
// Newer versions print the focus before the exception, and older ones after it.
class DebuggerException final : public Block {
 public:
  bool read(const Line& line) override {
    static const RE2 opening(
        R"(^\s*(?:CUDA Exception: ((?:Warp|Lane|Device|Cluster) [\w -]*\w)|Assertion failed\.$))",
        pattern_options());
    static const RE2 focus(
        R"(focus (?:set )?to CUDA kernel .*block \(([\d,]+)\), thread \(([\d,]+)\))",
        pattern_options());
    static const RE2 kernel(R"(^\s*(?:#\d+\s+)?(?:0x[0-9a-f]+ in )?(\S.*?)<<<\()",
                            pattern_options());
    const auto text = piece(line.text);
    std::string block;
    std::string thread;
    if (event_.kind.empty() && RE2::PartialMatch(text, opening, &fault_.exception)) {
      event_ = event_at(gpu_fault_kind, line);
      if (fault_.exception.empty())
        fault_.exception = symbols::gpu_exception_name(symbols::warp_assert);
    } else if (!fault_.block && RE2::PartialMatch(text, focus, &block, &thread)) {
      fault_.block = parse_gpu_index(block);
      fault_.thread = parse_gpu_index(thread);
      details_.push_back(event_at("", line).quotes.front());
    } else if (event_.kind.empty() || !fault_.kernel.empty()) {
      return false;
    } else if (event_.stack.empty() && read_trigger(line.text)) {
      details_.push_back(event_at("", line).quotes.front());
    } else {
      return RE2::PartialMatch(text, kernel, &fault_.kernel) || line.text.starts_with('#');
    }
    return true;
  }

  std::vector<Event> close() override {
    if (event_.kind.empty()) return {};
    std::ranges::move(details_, std::back_inserter(event_.quotes));
    describe_gpu_fault(fault_, event_);
    return {std::move(event_)};
  }

 private:
  // cuda-gdb names only one level of inlining, and not the function that this level is in.
  bool read_trigger(std::string_view text) {
    static const RE2 trigger(
        R"(The exception was triggered at PC 0x([0-9a-f]{1,16})\s*(.*?)(?: \[clone .*\])?\s*)"
        R"((?:\(([^\s()]+):(\d{1,9})(?: in (\S+) inlined from \S+)?\))?\s*$)",
        pattern_options());
    Frame frame;
    std::string line;
    std::string inlined;
    if (!RE2::PartialMatch(piece(text), trigger, RE2::Hex(&frame.address), &frame.function,
                           &frame.file, &line, &inlined)) {
      return false;
    }
    fault_.file = frame.file;
    fault_.line = frame.line = static_cast<int>(whole_number(line).value_or(0));
    event_.fields["is_exact"] = true;
    event_.stack = {frame};
    if (inlined.empty()) return true;
    event_.stack.front().function = symbols::demangle_symbol(inlined);
    event_.stack.front().inlined = true;
    event_.stack.push_back({{.address = frame.address, .function = frame.function}});
    return true;
  }

  Event event_;
  GpuFault fault_;
  std::vector<Quote> details_;
};

}  // namespace

std::vector<BlockFormat> gpu_exception_formats() {
  return {
      {R"(coredump: Detected an exception of type CUDBG_EXCEPTION_\w+ \(\d+\))", 2,
       [] { return std::make_unique<DriverException>(); }},
      {R"(^\s*CUDA Exception: (?:Warp|Lane|Device|Cluster) \w|\[Current focus set to CUDA kernel )",
       6, [] { return std::make_unique<DebuggerException>(); }}};
}

}  // namespace cutriage::analyzer
