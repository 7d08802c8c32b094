#include "analyzer/logs/lines/rich_rows.h"

#include <algorithm>

#include "analyzer/logs/lines/line_splitter.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// A traceback is wrapped in the same column. rich pads each row, so both must end in a space.
bool join_traceback_row(std::string& record, std::string_view row) {
  static const RE2 exception(R"(^ +[\w.]*(?:Error|Exception): )", pattern_options());
  static const RE2 whole_frame(R"(, line \d+, in \S+ *$)", pattern_options());
  if (!record.ends_with(' ') || !row.ends_with(' ') || trim(row).empty()) return false;
  const std::size_t indent = record.find_first_not_of(' ');
  const std::size_t row_indent = row.find_first_not_of(' ');
  const bool goes_on = trim(record).starts_with("File") && row_indent + 2 == indent
                           ? !RE2::PartialMatch(record, whole_frame)
                           : row_indent == indent && RE2::PartialMatch(record, exception);
  if (!goes_on) return false;
  const bool is_within_path = row_indent != indent && std::ranges::count(record, '"') == 1;
  record.erase(record.find_last_not_of(' ') + 1);
  record.append(is_within_path ? "" : " ").append(trim(row)).append(" ");
  return true;
}

}  // namespace

std::size_t rich_indent(std::string_view row) {
  // A time that repeats is left blank, and the level is padded to eight columns.
  static const RE2 start(
      R"((?:\[[\d/:., -]+\] | *)(?:DEBUG   |INFO    |WARNING |ERROR   |CRITICAL) )",
      pattern_options());
  re2::StringPiece match;
  return start.Match(piece(row), 0, row.size(), RE2::ANCHOR_START, &match, 1) ? match.size() : 0;
}

bool join_rich_row(std::string& record, std::string_view row) {
  constexpr std::string_view least_indent = "         ";
  if (!row.starts_with(least_indent) || record.size() > longest_line) return false;
  const std::size_t indent = rich_indent(record);
  if (indent == 0) return join_traceback_row(record, row);
  if (row.find_first_not_of(' ') != indent) return false;
  const std::string_view text = trim(row);
  if (text.starts_with("Traceback (") || text.starts_with("╭")) return false;
  static const RE2 source_file(R"((?: +[\w.<>-]+\.py:\d+)? *$)", pattern_options());
  RE2::Replace(&record, source_file, "");
  record.append(" ").append(text);
  return true;
}

}  // namespace cutriage::analyzer
