#include "analyzer/logs/test_logs/pytest_failure.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "lib/text/regex.h"

namespace cutriage::analyzer {
namespace {

using Kept = TestOutput::Kept;

// One exception of a chain.
struct Raised {
  Stack frames;            // outermost first
  std::vector<Kept> text;  // without pytest's "E"
  std::optional<Kept> link_to_next;
};

class Traceback {
 public:
  void read(const Kept& line) {
    static const RE2 place(R"(^(\S.*\.py|<\S+>):(\d+):(?: in (\S+)| \w*)?\s*$)", pattern_options());
    static const RE2 definition(R"(^>?\s*(?:async )?def (\w+))", pattern_options());
    const std::string& text = line.text;
    Frame frame;
    frame.python = true;
    if (text.starts_with("E ")) {
      read_exception(line);
    } else if (text.starts_with("During handling of the above") ||
               text.starts_with("The above exception was")) {
      chain_.back().link_to_next = line;
      chain_.emplace_back();
    } else if (RE2::FullMatch(text, place, &frame.file, &frame.line, &frame.function)) {
      // The long style names no function, but shows its source from the first line on.
      if (frame.function.empty()) frame.function = function_.empty() ? "<module>" : function_;
      chain_.back().frames.push_back(std::move(frame));
      function_.clear();
    } else if (text.starts_with("_ _ ")) {
      function_.clear();
    } else if (function_.empty()) {
      RE2::PartialMatch(text, definition, &function_);
    }
  }

  [[nodiscard]] const std::vector<Raised>& chain() const { return chain_; }

 private:
  void read_exception(const Kept& line) {
    std::vector<Kept>& text = chain_.back().text;
    const std::size_t start = std::min(line.text.find_first_not_of(' ', 1), line.text.size());
    if (text.empty()) indent_ = start;
    text.push_back({line.text.substr(std::min(start, indent_)), line.number});
  }

  std::vector<Raised> chain_{1};
  std::string function_;
  std::size_t indent_ = 0;
};

// Adds the exception in the form that Python itself would have printed.
void add_traceback(const Raised& raised, TestOutput& output) {
  if (raised.text.empty()) return;
  const std::uint64_t number = raised.text.front().number;
  if (!raised.frames.empty()) output.add("Traceback (most recent call last):", number);
  for (const Frame& frame : raised.frames) {
    output.add(
        fmt::format(R"(  File "{}", line {}, in {})", frame.file, frame.line, frame.function),
        number);
  }
  for (const Kept& line : raised.text) output.add(line.text, line.number);
  if (raised.link_to_next) output.add(raised.link_to_next->text, raised.link_to_next->number);
}

// A plain assertion's text is the test's own code, which may mention errors that did not happen.
bool is_plain_check(std::string_view text) {
  return text.starts_with("assert ") || text.starts_with("AssertionError: assert ") ||
         text == "AssertionError" || text.starts_with("Failed: DID NOT RAISE") ||
         text.starts_with("AssertionError: Regex pattern");
}

}  // namespace

void read_pytest_failure(const FoundTests& found, const TestOutput& output, TestResult& test) {
  static const RE2 captured(R"(^-+ Captured .* -+$)", pattern_options());
  static const RE2 worker(R"(^\[(gw\d+)\] )", pattern_options());
  const auto is_heading = [](const Kept& line) { return RE2::FullMatch(line.text, captured); };
  const auto& lines = output.lines();
  const auto end = std::ranges::find_if(lines, is_heading);

  // What the test printed comes last in the report, and came first in time.
  TestOutput readable;
  for (const Kept& line : std::ranges::subrange(end, lines.end())) {
    if (!is_heading(line)) readable.add(line.text, line.number);
  }
  Traceback traceback;
  const std::ranges::subrange report(lines.begin(), end);
  for (const Kept& line : report) traceback.read(line);
  if (std::string name; !lines.empty() && RE2::PartialMatch(lines.front().text, worker, &name))
    test.worker += name;

  const Raised& last = traceback.chain().back();
  if (last.text.empty()) {  // --tb=native
    for (const Kept& line : report) readable.add(line.text, line.number);
    test.events = found.events_in(readable);
    return;
  }
  const Kept& first = last.text.front();
  if (!is_plain_check(first.text)) {
    for (const Raised& raised : traceback.chain()) add_traceback(raised, readable);
  }
  test.events = found.events_in(readable);
  std::erase_if(test.events, [](const Event& event) { return event.kind == "cut_traceback"; });
  const auto is_final = [&](const Event& event) {
    return event.kind == "python_error" && event.quotes.front().line >= first.number &&
           event.quotes.front().line <= last.text.back().number;
  };
  if (std::ranges::any_of(test.events, is_final)) return;
  const Stack stack(last.frames.rbegin(), last.frames.rend());
  for (Event& event : test.events) {
    if (event.stack.empty() && event.quotes.front().line == first.number) event.stack = stack;
  }
  test.events.push_back(found.failed_check({first.text, first.number}, first.text, stack));
}

}  // namespace cutriage::analyzer
