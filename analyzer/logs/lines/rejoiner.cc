#include "analyzer/logs/lines/rejoiner.h"

#include <algorithm>
#include <cstring>

#include "analyzer/logs/lines/line_splitter.h"
#include "analyzer/logs/lines/rich_rows.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t narrowest_row = 60;
constexpr std::size_t widest_row = 320;
constexpr std::array<std::size_t, 6> usual_widths{72, 80, 100, 120, 132, 160};

std::size_t columns(std::string_view text) {
  if (text.size() < narrowest_row) return text.size();
  // Each byte counts, but for those like 10xxxxxx, which continue a character.
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  std::size_t count = text.size();
  std::size_t at = 0;
  for (std::uint64_t word = 0; at + sizeof(word) <= text.size(); at += sizeof(word)) {
    std::memcpy(&word, &text[at], sizeof(word));
    count -= (((word >> 7U) & ~(word >> 6U) & each_byte) * each_byte) >> 56U;
  }
  for (const char byte : text.substr(at))
    count -= (static_cast<unsigned char>(byte) & 0xc0U) == 0x80 ? 1 : 0;
  return count;
}

bool have_same_letters(std::string_view a, std::string_view b) {
  return (a.size() == b.size() && digit_blind_shape(a) == digit_blind_shape(b)) ||
         shape_of(a) == shape_of(b);
}

// Whether both lines could come from one print statement, going by their first characters.
bool start_alike(std::string_view a, std::string_view b) {
  constexpr std::size_t compared = 8;
  const auto alike = [](char x, char y) {
    const auto is_numeric = [](char c) { return (c >= '0' && c <= '9') || c == ' '; };
    return x == y || (is_numeric(x) && is_numeric(y));
  };
  return std::ranges::equal(a.substr(0, compared), b.substr(0, compared), alike);
}

bool is_table_row(std::string_view text) {
  static const RE2 columns_or_rule(R"(\S   +\S.*\S  +\S|--- ---)", pattern_options());
  return RE2::PartialMatch(piece(text), columns_or_rule);
}

bool starts_a_line(std::string_view text) {
  static const RE2 start(
      R"(^(?:\s*(?:$|File "|@ +0x|#\d+ |frame #|\[bt\]|what\(\))|[|+][-= ]|[-=*]{3}|==\w|Traceback |)"
      R"((?:[a-z_][\w.]*\.)?[A-Z][a-z]\w*(?:Error|Exception|Interrupt)(?::|$)|Killed|Abort|Segmentation|Bus error|)"
      R"(Illegal instr|Terminated|terminate called|Fatal Python|During handling))",
      pattern_options());
  return RE2::PartialMatch(piece(text), start);
}

}  // namespace

void Rejoiner::read(const RawLine& line) {
  if (count_ != 0 && join_rich_row(at(count_ - 1).text, line.text)) {
    at(count_ - 1).width = 0;  // the record is whole, and tells nothing of a terminal's width
    return;
  }
  Held& held = at(count_++);
  held.text = line.text;
  held.number = line.number;
  held.width = columns(line.text);
  if (count_ > reach) pass_on(count_ - reach - 1);
}

void Rejoiner::finish() {
  for (std::size_t position = count_ - std::min(count_, reach); position < count_; ++position)
    pass_on(position);
  count_ = 0;
}

bool Rejoiner::fills_its_row(std::size_t position) {
  const Held& line = at(position);
  const bool broken_at_space = line.text.ends_with(' ');
  if (position + 1 == count_ || line.width < (broken_at_space ? narrowest_row / 2 : narrowest_row))
    return false;
  // rich draws its boxes as wide as the terminal.
  const std::string_view row = trim(line.text);
  if (row.ends_with("│") || row.ends_with("╮") || row.ends_with("╯")) return false;
  const Held& next = at(position + 1);
  // Rows of a table, and the lines of one statement, are of one width by nature.
  if (next.number == line.number ||
      (next.width == line.width &&
       (have_same_letters(next.text, line.text) || is_table_row(line.text)))) {
    return false;
  }
  const std::size_t first = position - std::min(position, reach);
  const std::size_t end = std::min(position + reach + 1, count_);
  std::size_t widest = 0;
  for (std::size_t other = first; other < end; ++other) widest = std::max(widest, at(other).width);
  if (widest < narrowest_row || widest > widest_row || (line.width != widest && !broken_at_space))
    return false;

  const std::size_t prefix = prefixes_->launchers_length(next.text);
  if (broken_at_space &&
      (line.width != widest || !(line.text.ends_with(": ") || line.text.ends_with(". ")))) {
    const std::size_t next_word = std::min(next.text.find(' ', prefix), next.text.size()) - prefix;
    return line.width + next_word >= widest && !is_table_row(line.text);
  }
  if (is_table_row(line.text) && is_table_row(next.text)) return false;
  for (std::size_t other = first; other < end; ++other) {
    if (at(other).width == widest && other != position &&
        !have_same_letters(at(other).text, line.text))
      return true;
  }
  // One line in fifty is of a usual width by chance, and then it mostly ends as a sentence does.
  const auto is_usual = [&](std::size_t width) {
    return width == widest || width == widest - prefix;
  };
  return std::ranges::any_of(usual_widths, is_usual) && !is_in(line.text.back(), ".!?)]*");
}

void Rejoiner::pass_on(std::size_t position) {
  const Held& line = at(position);
  if (!joined_.text.empty()) joined_.text += std::string_view(line.text).substr(repeated_prefix_);
  const Held& whole = joined_.text.empty() ? line : joined_;

  if (whole.text.size() < longest_line && fills_its_row(position)) {
    // A launcher that got the line after it was wrapped has put its prefix before every piece.
    const std::string_view head = whole.text;
    const std::string_view next = at(position + 1).text;
    std::size_t prefix = prefixes_->launchers_length(next);
    if (!start_alike(head, next)) prefix = 0;
    const std::string_view rest = next.substr(prefix);
    if (!start_alike(head.substr(std::min(prefix, head.size())), rest) &&
        prefixes_->length(rest) == 0 && !starts_a_line(rest)) {
      if (joined_.text.empty()) joined_ = line;
      repeated_prefix_ = prefix;
      return;
    }
  }
  take_({whole.text, whole.number});
  joined_.text.clear();
}

}  // namespace cutriage::analyzer
