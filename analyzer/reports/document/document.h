// Headings, lists, tables and code, which render as text, Markdown or HTML. All strings are raw:
// the renderers mask and escape them.
#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace cutriage::analyzer {

struct Heading {
  std::string text;
  int level = 1;  // 1 is a section of the document, 2 a part of one
};

struct Paragraph {
  std::string text;
};

struct List {
  std::vector<std::string> items;
  bool numbered = false;
};

// Names with their values. A name with an empty value is left out.
struct Properties {
  std::vector<std::pair<std::string, std::string>> items;
};

struct Column {
  enum Kind { prose, number, code };  // numbers are flush right
  std::string title;
  Kind kind = prose;
};

struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;
};

// Lines in a fixed font. With a title they are folded under it, where the format can do that.
struct Code {
  std::vector<std::string> lines;
  std::string title;
  bool is_to_copy = false;  // and so neither cut short nor folded
};

// A part with nothing in it renders as nothing.
using Part = std::variant<Heading, Paragraph, List, Properties, Table, Code>;
using Parts = std::vector<Part>;

struct Document {
  std::string title;  // the verdict, in one sentence
  Parts parts;
};

// Fits 100 columns.
std::string render_text(const Document& document, bool colour = false);
std::string render_markdown(const Document& document);
// A whole page, which loads nothing.
std::string render_html(const Document& document);

// Without a title or a page around them.
std::string text_of(const Parts& parts, bool colour = false);
std::string markdown_of(const Parts& parts);
std::string html_of(const Parts& parts);
std::vector<std::string> text_lines(const Part& part, std::size_t width);

// The terminal's own palette, which suits its background.
enum class Ink { strong, faint, label, bad, good };
std::string inked(const std::string& text, Ink ink, bool colour);

}  // namespace cutriage::analyzer
