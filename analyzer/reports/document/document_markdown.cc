#include <fmt/format.h>

#include <algorithm>

#include "analyzer/reports/document/document.h"
#include "lib/text/escaping.h"

namespace cutriage::analyzer {
namespace {

// Headings are small, since the whole goes into a comment or a job's summary.
constexpr int title_level = 2;

struct MarkdownWriter {
  std::string operator()(const Heading& heading) const {
    if (heading.text.empty()) return "";
    const auto marks = static_cast<std::size_t>(std::clamp(heading.level + title_level, 1, 6));
    return std::string(marks, '#') + " " + markdown_text(heading.text) + "\n";
  }

  std::string operator()(const Paragraph& paragraph) const {
    return paragraph.text.empty() ? "" : markdown_text(paragraph.text) + "\n";
  }

  std::string operator()(const List& list) const {
    std::string text;
    for (std::size_t i = 0; i < list.items.size(); ++i) {
      text += list.numbered ? fmt::format("{}. ", i + 1) : "- ";
      text += markdown_text(list.items[i]) + "\n";
    }
    return text;
  }

  std::string operator()(const Properties& properties) const {
    std::string text;
    for (const auto& [name, value] : properties.items) {
      if (!value.empty())
        text += "- **" + markdown_text(name) + ":** " + markdown_text(value) + "\n";
    }
    return text;
  }

  std::string operator()(const Table& table) const {
    if (table.rows.empty()) return "";
    std::string text = "|";
    std::string rule = "|";
    for (const Column& column : table.columns) {
      text += " " + markdown_text(column.title) + " |";
      rule += column.kind == Column::number ? "--:|" : "---|";
    }
    text += "\n" + rule + "\n";
    for (const auto& row : table.rows) {
      for (std::size_t i = 0; i < table.columns.size(); ++i) {
        const std::string cell = i < row.size() ? row[i] : "";
        const bool is_code = table.columns[i].kind == Column::code;
        text += "| " + (is_code ? markdown_code(cell, true) : markdown_text(cell)) + " ";
      }
      text += "|\n";
    }
    return text;
  }

  std::string operator()(const Code& code) const {
    if (code.lines.empty()) return "";
    if (code.title.empty()) return markdown_fence(code.lines);
    if (code.is_to_copy) return markdown_text(code.title) + "\n\n" + markdown_fence(code.lines);
    std::string title = html_text(code.title);
    if (code.title.find_first_of("@#:") != std::string::npos) title = "<code>" + title + "</code>";
    return "<details><summary>" + title + "</summary>\n\n" + markdown_fence(code.lines) +
           "\n</details>\n";
  }
};

}  // namespace

std::string markdown_of(const Parts& parts) {
  std::string text;
  for (const Part& part : parts) {
    const std::string more = std::visit(MarkdownWriter(), part);
    if (!more.empty()) text.append(text.empty() ? "" : "\n").append(more);
  }
  return text;
}

std::string render_markdown(const Document& document) {
  Parts parts{Heading{document.title, 0}};
  parts.insert(parts.end(), document.parts.begin(), document.parts.end());
  return markdown_of(parts);
}

}  // namespace cutriage::analyzer
