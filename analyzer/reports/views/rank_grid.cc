// A cell for each rank, with the letter and the colour of its group.

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analyzer/reports/content/report_parts.h"
#include "analyzer/reports/html/page.h"
#include "analyzer/reports/views/views.h"
#include "lib/text/escaping.h"

namespace cutriage::analyzer::html {
namespace {

constexpr std::size_t most_cells = 2048;
constexpr std::size_t most_numbered_cells = 128;
constexpr std::size_t most_groups = 26;

// The largest group is grey, so that the others stand out.
std::string style_of(const Report& report, std::size_t group) {
  if (group == 0 && report.failed) return "first";
  const auto largest = std::ranges::max_element(
      report.ranks, {}, [](const RankGroup& each) { return each.ranks.size(); });
  return &*largest == &report.ranks[group] ? "rest" : fmt::format("other{}", group % 3);
}

std::string letter_of(std::size_t group) {
  return {group < most_groups ? static_cast<char>('A' + group) : '+'};
}

std::string cells_of(const Report& report, const std::vector<std::string>& styles) {
  std::map<int, std::size_t> groups;
  for (std::size_t group = 0; group < report.ranks.size(); ++group) {
    for (const int rank : report.ranks[group].ranks) groups.try_emplace(rank, group);
  }
  const std::size_t in_a_cell = (groups.size() + most_cells - 1) / most_cells;
  const bool is_numbered = groups.size() <= most_numbered_cells;
  std::string cells;
  for (auto next = groups.begin(); next != groups.end();) {
    std::vector<int> ranks;
    std::size_t group = next->second;
    for (; next != groups.end() && ranks.size() < in_a_cell; ++next) {
      ranks.push_back(next->first);
      group = std::min(group, next->second);
    }
    const std::string& style = styles[std::min(group, most_groups)];
    const std::string letter = style == "rest" ? "" : letter_of(group);
    cells += element("span", {{"class", style}, {"title", name_ranks(ranks)}},
                     is_numbered ? fmt::to_string(ranks.front()) + element("sup", letter) : letter);
  }
  if (cells.empty()) return "";
  return element("div",
                 {{"class", is_numbered ? "ranks numbered" : "ranks"},
                  {"role", "img"},
                  {"aria-label", fmt::format("{} ranks, as listed below", groups.size())}},
                 cells) +
         (in_a_cell > 1 ? hint(fmt::format("A cell has {} ranks, and is marked for whichever of "
                                           "their groups is listed first below.",
                                           in_a_cell))
                        : "");
}

}  // namespace

std::string rank_grid(const Report& report) {
  std::vector<std::string> styles(most_groups + 1, "context");
  std::string stories;
  for (std::size_t i = 0; i < std::min(report.ranks.size(), most_groups); ++i) {
    const RankGroup& group = report.ranks[i];
    styles[i] = style_of(report, i);
    const std::string hosts = name_hosts(group.hosts);
    const std::string who = group.ranks.empty() ? hosts : name_ranks(group.ranks);
    std::string text = element("b", html_text(who)) + " " + html_text(brief(group.story, 600));
    if (!group.ranks.empty()) text += " " + element("span", {{"class", "place"}}, html_text(hosts));
    stories += element("li", element("span", {{"class", "key " + styles[i]}},
                                     styles[i] == "rest" ? "" : letter_of(i)) +
                                 element("span", text));
  }
  if (stories.empty()) return "";
  return cells_of(report, styles) + element("ul", {{"class", "stories"}}, stories) +
         (report.ranks.size() > most_groups
              ? hint("--format json says what happened to the ranks marked +.")
              : "");
}

}  // namespace cutriage::analyzer::html
