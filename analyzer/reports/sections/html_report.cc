// The sections as one HTML page, with a menu.

#include <algorithm>

#include "analyzer/reports/html/page.h"
#include "analyzer/reports/reports.h"
#include "analyzer/reports/sections/sections.h"
#include "lib/text/escaping.h"

namespace cutriage::analyzer {
namespace {

using html::element;

// Each view is bounded, but text that is all markup grows sixfold.
constexpr std::size_t largest_body = 1'900'000;

std::string header_of(const Report& report) {
  std::string text = element("p", {{"class", "brand"}}, "cutriage") +
                     element("h1", html_text(verdict_sentence(report)));
  if (!report.diagnoses.empty()) {
    const Diagnosis& best = report.diagnoses.front();
    text += element("p", {{"class", "verdict"}},
                    element("code", {{"class", "cause"}}, html_text(best.cause)) +
                        element("b", name_of(best.confidence)) +
                        element("span", meaning_of(best.confidence)));
    text += html_of({verdict_properties(report)});
  }
  return element("header", {{"class", report.failed ? "failed" : "healthy"}}, text) + "\n";
}

struct SectionBox {
  Section first;
  std::string html;
};

// A later section with the same id goes into the box under a smaller heading.
std::vector<SectionBox> boxes_of(const Report& report) {
  std::vector<SectionBox> boxes;
  for (const Section& section : page_sections(report)) {
    if (section.id.empty()) continue;
    const std::string html =
        section.view != nullptr ? section.view(report) : html_of(parts_of(section, report));
    if (html.empty()) continue;
    const auto box =
        std::ranges::find(boxes, section.id, [](const SectionBox& each) { return each.first.id; });
    if (box == boxes.end()) {
      boxes.push_back({section, html});
    } else {
      box->html += element("h3", section.title) + html;
    }
  }
  return boxes;
}

}  // namespace

std::string render_html(const Report& report) {
  std::string lead;
  std::string findings;
  std::string menu;
  std::string body;
  for (SectionBox& box : boxes_of(report)) {
    const std::string id(box.first.id);
    if (box.first.region == Region::lead) {
      lead += element("section", {{"id", id}}, element("h2", box.first.title) + box.html) + "\n";
      continue;
    }
    const bool is_finding = box.first.region < Region::detail;
    if (!is_finding && lead.size() + findings.size() + body.size() + box.html.size() > largest_body)
      box.html = html::hint("This is left out for its size; --format json has it.");
    if (!is_finding) menu += element("a", {{"href", "#" + id}}, id);
    (is_finding ? findings : body) +=
        element("section", {{"id", id}}, element("h2", box.first.title) + box.html) + "\n";
  }
  if (!findings.empty()) findings = element("div", {{"class", "findings"}}, findings);
  if (!menu.empty()) menu = element("nav", {{"aria-label", "Sections"}}, menu);
  return html::page(verdict_sentence(report),
                    header_of(report) + element("main", lead + findings + menu + body));
}

}  // namespace cutriage::analyzer
