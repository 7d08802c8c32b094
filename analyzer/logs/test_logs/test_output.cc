#include "analyzer/logs/test_logs/test_output.h"

#include <algorithm>

#include "analyzer/logs/log_reader.h"
#include "lib/os/units.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {

void TestOutput::add(std::string_view text, std::uint64_t number) {
  constexpr std::size_t largest_output = os::mib;
  constexpr std::size_t lines_from_start = 200;
  const auto room_for = [](const Kept& line) { return sizeof(line) + line.text.size(); };
  size_ += room_for(lines_.emplace_back(Kept{std::string(text), number}));
  while (size_ > largest_output && lines_.size() > 2 * lines_from_start) {
    const auto dropped = lines_.begin() + lines_from_start;
    size_ -= room_for(*dropped);
    lines_.erase(dropped);
  }
}

Quote FoundTests::quote(const RawLine& line) const {
  return {std::string(trim(line.text).substr(0, longest_quote)), source, line.number};
}

void FoundTests::add_remark(std::string_view kind, Quote quote) {
  constexpr std::size_t most_remarks = 256;
  if (remarks.size() == most_remarks) return;
  remarks.push_back({.outcome = TestResult::Outcome::remark,
                     .quote = std::move(quote),
                     .ending = std::string(kind)});
}

std::vector<Event> FoundTests::events_in(const TestOutput& output) const {
  if (output.lines().empty()) return {};
  LogReader reader(source, *formats);
  reader.take_as_one_test();
  for (const TestOutput::Kept& line : output.lines()) reader.feed_at(line.text + "\n", line.number);
  std::vector<std::string> notes;  // the reader of the whole log has made them
  return reader.finish(notes);
}

Event FoundTests::failed_check(const RawLine& line, std::string_view message, Stack stack) const {
  return {.kind = "failed_check",
          .fields = {{"message", std::string(trim(message).substr(0, longest_quote))}},
          .quotes = {quote(line)},
          .stack = std::move(stack)};
}

std::size_t FoundTests::prefix_length(std::string_view text, std::size_t most) const {
  return most == 0 ? 0 : std::min(formats->prefixes().launchers_length(text), most);
}

bool is_coverage_gate(std::string_view text) {
  return text.starts_with("FAIL Required test coverage of ") ||
         text.starts_with("Coverage failure: total of ");
}

}  // namespace cutriage::analyzer
