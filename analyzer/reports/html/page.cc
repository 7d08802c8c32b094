#include "analyzer/reports/html/page.h"

#include <fmt/format.h>

#include <array>

#include "lib/text/escaping.h"
#include "lib/text/plain_text.h"

namespace cutriage::analyzer::html {
namespace {

constexpr auto style_sheet = std::to_array<std::pair<std::string_view, std::string_view>>({
#include "report_style.inc"
});

// The empty icon keeps a browser from asking a server for one.
constexpr std::string_view head = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
)";

}  // namespace

std::string element(std::string_view tag, Attributes attributes, std::string_view html) {
  std::string text = "<";
  text += tag;
  for (const auto& [name, value] : attributes) {
    if (!value.empty()) text.append(" ").append(name).append("=\"").append(html_text(value)) += '"';
  }
  return text.append(">").append(html).append("</").append(tag).append(">");
}

std::string element(std::string_view tag, std::string_view html) { return element(tag, {}, html); }

std::string folded(std::string_view summary_html, std::string_view html, bool is_open) {
  if (html.empty()) return "";
  return element("details", {{"open", is_open ? "open" : ""}},
                 element("summary", summary_html).append(html));
}

std::string scroller(std::string_view html) {
  return element("div", {{"class", "scroll"}, {"tabindex", "0"}}, html);
}

std::string caption(std::string_view title, std::string_view remark) {
  return element("figcaption",
                 element("b", html_text(title)) + " " + element("span", html_text(remark)));
}

std::string hint(std::string_view text) {
  return element("p", {{"class", "hint"}}, html_text(text));
}

std::string numbered_line(std::uint64_t number, std::string_view text, bool is_marked,
                          const std::string& id) {
  const std::string content = html_text(text);
  return element("div",
                 {{"data-line", fmt::to_string(number)},
                  {"class", is_marked ? "marked" : ""},
                  {"id", id}},
                 is_marked ? element("mark", content) : content) +
         "\n";
}

double share_of(std::uint64_t part, std::uint64_t whole) {
  return part >= whole ? 1 : static_cast<double>(part) / static_cast<double>(whole);
}

std::string percent(double share) {
  const auto tenths = static_cast<int>(share * 1000);
  return fmt::format("{}.{}%", tenths / 10, tenths % 10);
}

std::string page(std::string_view title, std::string_view html) {
  return std::string(head) + element("title", html_text(shorten(printable(title), 120))) + "\n" +
         element("style", style_sheet[0].second) + "\n</head>\n" + element("body", html) +
         "\n</html>\n";
}

}  // namespace cutriage::analyzer::html
