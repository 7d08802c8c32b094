#include "analyzer/inputs/wrapped_message.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>

#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

struct PastedRow {
  std::string text;
  std::uint64_t number;
};

std::set<std::size_t> messages_in(std::string_view line, LogFormats& formats) {
  std::set<std::size_t> messages;
  for (const auto& hit : formats.match(line, formats.prefixes().starts_of(line)).messages)
    messages.insert(hit.message);
  return messages;
}

// A table's rows are as wide as one another, like those of a wrapped line.
bool are_table_rows(std::string_view first, std::string_view second) {
  return std::ranges::any_of(std::string_view("|;\t"), [&](char separator) {
    const auto count = std::ranges::count(first, separator);
    return count >= 2 && count == std::ranges::count(second, separator);
  });
}

// What the break between two rows stands for, if joining them gives a new message.
std::optional<std::string> glue_between(const std::string& first, const std::string& second,
                                        LogFormats& formats) {
  std::set<std::size_t> apart = messages_in(first, formats);
  apart.merge(messages_in(second, formats));
  for (const char* glue : {" ", ""}) {
    if (!std::ranges::includes(apart,
                               messages_in(fmt::format("{}{}{}", first, glue, second), formats)))
      return glue;
  }
  return std::nullopt;
}

}  // namespace

bool feed_with_message_rejoined(std::string_view log, LogFormats& formats, LogReader& reader) {
  constexpr std::size_t narrowest = 30;
  std::vector<PastedRow> rows;
  std::size_t row_count = 0;
  Rejoiner rejoiner(formats.prefixes(), [&](const RawLine& line) {
    rows.push_back({std::string(line.text), line.number});
  });
  LineSplitter splitter([&](const RawLine& line) {
    ++row_count;
    rejoiner.read(line);
  });
  splitter.feed(log);
  splitter.finish();
  rejoiner.finish();
  if (rows.size() != row_count) return false;  // the widths tell enough

  std::size_t widest = 0;
  for (const PastedRow& row : rows) widest = std::max(widest, row.text.size());
  const auto runs_on = [&](std::size_t index) {
    if (index + 1 >= rows.size() || rows[index].text.size() < narrowest) return false;
    const std::string& next = rows[index + 1].text;
    return !trim(next).empty() && !next.starts_with("  ") && formats.prefixes().length(next) == 0 &&
           !are_table_rows(rows[index].text, next) &&
           rows[index].text.size() + std::min(next.find(' '), next.size()) >= widest;
  };
  std::vector<PastedRow> mended;
  for (std::size_t first = 0; first < rows.size();) {
    std::size_t last = first;
    std::optional<std::string> glue;
    for (; runs_on(last); ++last) {
      if (!glue) glue = glue_between(rows[last].text, rows[last + 1].text, formats);
    }
    mended.push_back(rows[first]);
    while (++first <= last) {
      if (glue) {
        mended.back().text += *glue + rows[first].text;
      } else {
        mended.push_back(rows[first]);
      }
    }
  }
  if (mended.size() == rows.size()) return false;
  for (const PastedRow& row : mended) reader.feed_at(row.text + "\n", row.number);
  return true;
}

}  // namespace cutriage::analyzer
