// A document as text for a terminal.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "analyzer/reports/document/document.h"
#include "lib/text/plain_text.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

using Lines = std::vector<std::string>;

constexpr std::size_t indent = 2;
constexpr std::size_t narrowest_column = 8;

std::string padded(const std::string& text, std::size_t width, bool flush_right = false) {
  const std::string gap(width - std::min(width, width_of(text)), ' ');
  return flush_right ? gap + text : text + gap;
}

// The widest columns give way until all fit.
std::vector<std::size_t> column_widths(const std::vector<Lines>& rows, std::size_t count,
                                       std::size_t room) {
  std::vector<std::size_t> widths(count);
  for (const Lines& row : rows) {
    for (std::size_t i = 0; i < count; ++i)
      widths[i] = std::max(widths[i], std::min(width_of(row[i]), room));
  }
  while (std::accumulate(widths.begin(), widths.end(), 2 * count) > room + 2) {
    std::size_t& widest = *std::ranges::max_element(widths);
    if (widest <= narrowest_column) break;
    --widest;
  }
  return widths;
}

class TextWriter {
 public:
  TextWriter(std::size_t width, bool colour) : width_(width), colour_(colour) {}

  Lines operator()(const Heading& heading) const {
    Lines lines = wrap(printable(heading.text), width_);
    for (std::string& line : lines) line = ink(line, heading.level == 1 ? Ink::label : Ink::strong);
    return heading.text.empty() ? Lines() : lines;
  }

  Lines operator()(const Paragraph& paragraph) const { return hanging("", 0, paragraph.text); }

  Lines operator()(const List& list) const {
    Lines lines;
    for (std::size_t i = 0; i < list.items.size(); ++i) {
      const std::string lead = list.numbered ? fmt::format("{}. ", i + 1) : "- ";
      std::ranges::move(hanging(lead, lead.size(), list.items[i]), std::back_inserter(lines));
    }
    return lines;
  }

  Lines operator()(const Properties& properties) const {
    std::size_t width = label_width - indent;
    for (const auto& [name, value] : properties.items)
      width = std::max(width, value.empty() ? 0 : width_of(printable(name)) + 2);
    width = std::min(width, width_ / 2);
    Lines lines;
    for (const auto& [name, value] : properties.items) {
      const std::string lead = ink(padded(shorten(printable(name), width - 2), width), Ink::label);
      std::ranges::move(hanging(lead, width, value), std::back_inserter(lines));
    }
    return lines;
  }

  Lines operator()(const Table& table) const {
    if (table.rows.empty() || table.columns.empty()) return {};
    std::vector<Lines> rows(1);
    for (const Column& column : table.columns) rows.front().push_back(column.title);
    rows.insert(rows.end(), table.rows.begin(), table.rows.end());
    for (Lines& row : rows) {
      row.resize(table.columns.size());
      for (std::string& cell : row) cell = printable(cell);
    }
    const std::vector<std::size_t> widths = column_widths(rows, table.columns.size(), width_);
    Lines lines;
    for (const Lines& row : rows) {
      for (const std::string& line : row_lines(row, table.columns, widths))
        if (!line.empty()) lines.push_back(&row == rows.data() ? ink(line, Ink::faint) : line);
    }
    return lines;
  }

  Lines operator()(const Code& code) const {
    Lines lines = code.lines.empty() ? Lines() : hanging("", 0, code.title);
    const std::string lead = code.title.empty() ? "" : "  ";
    for (const std::string& line : code.lines) {
      const std::string whole = lead + printable(line);
      lines.push_back(code.is_to_copy ? whole : shorten(whole, width_));
    }
    return lines;
  }

 private:
  [[nodiscard]] std::string ink(const std::string& text, Ink chosen) const {
    return inked(text, chosen, colour_);
  }

  [[nodiscard]] Lines hanging(const std::string& lead, std::size_t lead_width,
                              const std::string& text) const {
    if (text.empty()) return {};
    Lines lines = wrap(printable(text), width_ - lead_width);
    for (std::size_t i = 0; i < lines.size(); ++i)
      lines[i].insert(0, i == 0 ? lead : std::string(lead_width, ' '));
    return lines;
  }

  static Lines row_lines(const Lines& row, const std::vector<Column>& columns,
                         const std::vector<std::size_t>& widths) {
    std::vector<Lines> cells;
    std::size_t height = 0;
    for (std::size_t i = 0; i < row.size(); ++i) {
      cells.push_back(width_of(row[i]) <= widths[i] ? Lines{row[i]}
                                                    : wrap(row[i], widths[i], true));
      height = std::max(height, cells.back().size());
    }
    Lines lines(height);
    for (std::size_t line = 0; line < height; ++line) {
      for (std::size_t i = 0; i < row.size(); ++i) {
        const std::string text = line < cells[i].size() ? cells[i][line] : "";
        lines[line] += padded(text, widths[i], columns[i].kind == Column::number) + "  ";
      }
      lines[line].erase(lines[line].find_last_not_of(' ') + 1);
    }
    return lines;
  }

  std::size_t width_;
  bool colour_;
};

}  // namespace

std::string inked(const std::string& text, Ink ink, bool colour) {
  constexpr std::array codes{"1", "2", "36", "1;31", "1;32"};
  if (!colour || trim(text).empty()) return text;
  return fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(ink)), text);
}

Lines text_lines(const Part& part, std::size_t width) {
  return std::visit(TextWriter(width, false), part);
}

std::string text_of(const Parts& parts, bool colour) {
  std::string text;
  bool after_heading = false;
  for (const Part& part : parts) {
    const Lines lines = std::visit(TextWriter(page_width - indent, colour), part);
    if (lines.empty()) continue;
    if (!text.empty() && !after_heading) text += '\n';
    const auto* heading = std::get_if<Heading>(&part);
    after_heading = heading != nullptr;
    const std::string lead(after_heading && heading->level == 1 ? 0 : indent, ' ');
    for (const std::string& line : lines) text.append(inert_line(lead + line)) += '\n';
  }
  return text;
}

std::string render_text(const Document& document, bool colour) {
  std::string lead = "cutriage: ";
  std::string text;
  for (const std::string& line : wrap(printable(document.title), page_width - lead.size())) {
    text += inked(inert_line(lead + line), Ink::strong, colour) + "\n";
    lead.assign(lead.size(), ' ');
  }
  const std::string body = text_of(document.parts, colour);
  return body.empty() ? text : text + "\n" + body;
}

}  // namespace cutriage::analyzer
