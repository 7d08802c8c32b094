// The one list of a report's sections. Text, Markdown and HTML only format it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyzer/reports/content/report_parts.h"
#include "analyzer/reports/document/document.h"

namespace cutriage::analyzer {

// Text keeps the order of the list. Markdown and HTML have these regions, each in that order.
enum class Region {
  verdict,  // a name and a value right below the verdict; the content is one Paragraph
  lead,     // the ranks of a hang
  advice,
  evidence,
  detail,
  appendix,  // folded in Markdown
};

// A format leaves out a section that has no name for it, or that turns out empty.
struct Section {
  std::string_view label;  // its name in text
  std::string_view title;  // in Markdown, and its heading in HTML
  std::string_view id;     // in HTML, where sections with one id share a box
  Region region = Region::detail;

  bool (*when)(const Report&) = nullptr;          // null for always
  bool (*when_in_text)(const Report&) = nullptr;  // a further condition, to fit one screen

  // Either `content` or `lines` serves all formats. Given both, text takes the lines. HTML takes
  // the view before either.
  Parts (*content)(const Report&) = nullptr;
  Lines (*lines)(const Report&, std::size_t width) = nullptr;  // printable
  std::string (*view)(const Report&) = nullptr;

  bool starts_block = false;  // in the text of a failure, after an empty line
  Ink ink = Ink::label;
};

// Those whose `when` holds.
std::vector<Section> sections_of(const Report& report);

// For Markdown and HTML: the sections below the verdict's, by region.
std::vector<Section> page_sections(const Report& report);
Properties verdict_properties(const Report& report);
Parts parts_of(const Section& section, const Report& report);

}  // namespace cutriage::analyzer
