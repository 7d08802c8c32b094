#include "analyzer/reports/document/document.h"
#include "analyzer/reports/html/page.h"
#include "lib/text/escaping.h"
#include "lib/text/plain_text.h"

namespace cutriage::analyzer {
namespace {

using html::element;

constexpr std::size_t longest_short_cell = 32;  // a longer one may break anywhere

std::string class_of(const Column& column) {
  if (column.kind == Column::prose) return "";
  return column.kind == Column::number ? "number" : "code";
}

struct HtmlWriter {
  std::string operator()(const Heading& heading) const {
    if (heading.text.empty()) return "";
    return element(heading.level <= 1 ? "h2" : "h3", html_text(heading.text));
  }

  std::string operator()(const Paragraph& paragraph) const {
    return paragraph.text.empty() ? "" : element("p", html_text(paragraph.text));
  }

  std::string operator()(const List& list) const {
    std::string items;
    for (const std::string& item : list.items) items += element("li", html_text(item));
    return items.empty() ? "" : element(list.numbered ? "ol" : "ul", items);
  }

  std::string operator()(const Properties& properties) const {
    std::string items;
    for (const auto& [name, value] : properties.items) {
      if (!value.empty()) items += element("dt", html_text(name)) + element("dd", html_text(value));
    }
    return items.empty() ? "" : element("dl", items);
  }

  std::string operator()(const Table& table) const {
    if (table.rows.empty()) return "";
    std::string head;
    for (const Column& column : table.columns)
      head += element("th", {{"class", class_of(column)}}, html_text(column.title));
    std::string body;
    for (const auto& row : table.rows) {
      std::string cells;
      for (std::size_t i = 0; i < table.columns.size(); ++i) {
        const std::string cell = i < row.size() ? row[i] : "";
        const char* const length = cell.size() > longest_short_cell ? " long" : "";
        cells += element("td", {{"class", class_of(table.columns[i]) + length}}, html_text(cell));
      }
      body += element("tr", cells) + "\n";
    }
    return html::scroller(
        element("table", element("thead", element("tr", head)) + element("tbody", body)));
  }

  std::string operator()(const Code& code) const {
    std::string lines;
    for (const std::string& line : code.lines) lines += inert_line(html_text(line)) + "\n";
    if (lines.empty()) return "";
    const std::string box = html::scroller(element("pre", lines));
    if (code.is_to_copy) return (*this)(Paragraph{code.title}) + box;
    return code.title.empty() ? box : html::folded(html_text(code.title), box);
  }
};

}  // namespace

std::string html_of(const Parts& parts) {
  std::string text;
  for (const Part& part : parts) {
    const std::string more = std::visit(HtmlWriter(), part);
    if (!more.empty()) text.append(more) += '\n';
  }
  return text;
}

std::string render_html(const Document& document) {
  const std::string header =
      element("p", {{"class", "brand"}}, "cutriage") + element("h1", html_text(document.title));
  return html::page(
      document.title,
      element("header", header) + element("main", element("section", html_of(document.parts))));
}

}  // namespace cutriage::analyzer
