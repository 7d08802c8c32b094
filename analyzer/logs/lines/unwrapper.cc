#include "analyzer/logs/lines/unwrapper.h"

#include <algorithm>
#include <array>

#include "analyzer/bytes/exports/record_readers.h"
#include "analyzer/logs/lines/rich_rows.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

constexpr auto replacements =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"&lt;", "<"},
                                                                  {"&gt;", ">"},
                                                                  {"&quot;", "\""},
                                                                  {"&#39;", "'"},
                                                                  {"&#x27;", "'"},
                                                                  {"&nbsp;", " "},
                                                                  {"&amp;", "&"},
                                                                  {"\xc2\xa0", " "}});

// Text copied from a terminal after a resize has each row padded with spaces.
constexpr std::string_view padding =
    "                                                                ";

bool is_padded(std::string_view text) {
  // Any such run covers one of the pieces of half its length that the text can be cut into.
  constexpr std::size_t half = padding.size() / 2;
  bool may_be = false;
  for (std::size_t at = 0; at + half < text.size() && !may_be; at += half)
    may_be = text.substr(at, half) == padding.substr(half);
  return may_be && contains(text, padding) && !contains(text, "|") && !contains(text, "│") &&
         rich_indent(text) == 0;
}

void mend(std::string& text) {
  for (const auto& [from, to] : replacements) text = replace_all(std::move(text), from, to);
  while (is_padded(text)) {
    const std::size_t start = text.find(padding);
    text.erase(start, text.find_first_not_of(' ', start) - start);
  }
}

}  // namespace

Unwrapper::Unwrapper(const std::function<void(const RawLine&)>& take)
    : take_(take), records_([this](const RawLine& line) { take_({line.text, record_number_}); }) {}

bool Unwrapper::read_record(const RawLine& line) {
  // Most JSON in a plain log is metrics, which need no parsing.
  static const RE2 text_value(R"re(": ?"[^"]*[ \\]|(?i:log|message|msg|text)": ?["\[])re",
                              pattern_options());
  if (!RE2::PartialMatch(piece(line.text), text_value)) return false;
  const std::optional<LogRecord> record = parse_json_record(line.text);
  const std::optional<std::string> text = record ? record_text(*record) : std::nullopt;
  if (!text) return false;
  record_number_ = line.number;
  records_.feed(*text);
  if (!text->ends_with('\n') && text->size() < docker_piece) records_.feed("\n");
  return true;
}

void Unwrapper::read(const RawLine& line) {
  if (line.text.starts_with("{") && line.text.ends_with('}') && read_record(line)) return;
  if (!contains(line.text, "&") && !contains(line.text, "\xc2\xa0") && !is_padded(line.text)) {
    take_(line);
    return;
  }
  mended_ = line.text;
  mend(mended_);
  take_({mended_, line.number});
}

}  // namespace cutriage::analyzer
