// Excerpts of the logs, with the lines that are evidence marked.

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/reports/content/report_parts.h"
#include "analyzer/reports/html/page.h"
#include "analyzer/reports/views/views.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer::html {
namespace {

std::string id_of(const Report& report, const Excerpt& log, std::uint64_t line) {
  return fmt::format("log{}-{}", &log - report.metadata.excerpts.data(), line);
}

}  // namespace

std::string anchor_of(const Report& report, const Quote& quote) {
  for (const Excerpt& log : report.metadata.excerpts) {
    if (log.source == quote.source &&
        std::ranges::find(log.lines, quote.line, &LogLine::number) != log.lines.end())
      return id_of(report, log, quote.line);
  }
  return "";
}

std::string log_view(const Report& report) {
  std::string text;
  for (const Excerpt& log : report.metadata.excerpts) {
    std::string lines;
    std::uint64_t previous = 0;
    for (const LogLine& line : log.lines) {
      if (line.number > previous + 1)
        lines += element("div", {{"class", "gap"}}, counted(line.number - previous - 1, "line"));
      const bool is_marked = is_cited(report, log, line);
      const bool has_id = is_marked && line.number != previous;
      lines += numbered_line(line.number, brief(line.text, is_marked ? 1500 : 400), is_marked,
                             has_id ? id_of(report, log, line.number) : "");
      previous = line.number;
    }
    if (!lines.empty())
      text += element("figure", caption(base_name(log.source), "") +
                                    element("div", {{"class", "lines"}}, lines));
  }
  return text;
}

}  // namespace cutriage::analyzer::html
