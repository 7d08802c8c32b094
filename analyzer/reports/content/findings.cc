// What the diagnoses found, and what each rank did.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analyzer/reports/content/content.h"
#include "lib/text/plain_text.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

Lines wrapped(const Lines& items, std::size_t width) {
  Lines lines;
  for (const std::string& item : items)
    add_paragraph(lines, "", brief(item, longest_paragraph), width);
  return lines;
}

std::string cited(const Quote& quote, const std::string& text) {
  return fmt::format("{}:{}: {}", base_name(quote.source), quote.line, text);
}

Lines wait_sentences(const Report& report) {
  Lines items;
  for (const WaitLink& link : report.waits) {
    const std::string whom = link.waits_for.empty() ? "" : name_ranks(link.waits_for);
    items.push_back(fmt::format(
        "{} {}{} in {}{}{}{}", name_ranks(link.ranks), link.ranks.size() == 1 ? "waits" : "wait",
        whom.empty() || link.is_presumed ? "" : " for " + whom, link.operation,
        link.number == 0 ? "" : fmt::format(" number {}", link.number),
        link.group.empty() ? "" : " of " + link.group,
        link.is_presumed ? ", probably held up by " + whom : ""));
  }
  return items;
}

}  // namespace

Lines fix_lines(const Report& report, std::size_t width) {
  const Lines& fixes = best_diagnosis(report).fixes;
  Lines lines;
  for (std::size_t i = 0; i < fixes.size(); ++i)
    add_paragraph(lines, fmt::format("{}. ", i + 1), brief(fixes[i], longest_paragraph), width);
  return lines;
}

Lines evidence_lines(const Report& report, std::size_t width) {
  Lines lines;
  for (const Quote& quote : best_diagnosis(report).evidence) {
    if (quote.line == 0) {
      add_paragraph(lines, "", brief(quote.text, longest_paragraph), width);
      continue;
    }
    const Lines own = wrap(brief(cited(quote, quote.text), (2 * width) - 16), width - 2);
    for (std::size_t i = 0; i < own.size(); ++i)
      lines.push_back((i == 0 ? "" : "  ") + shorten(own[i], width - 2));
  }
  return lines;
}

Parts evidence_parts(const Report& report) {
  constexpr std::size_t most_quotes = 20;
  Code quoted;
  List reasons;
  for (const Quote& quote : best_diagnosis(report).evidence) {
    const std::string text = brief(quote.text, 800);
    if (quote.line == 0) reasons.items.push_back(text);
    if (quote.line != 0 && quoted.lines.size() < most_quotes)
      quoted.lines.push_back(cited(quote, text));
  }
  return {quoted, reasons};
}

Parts suspect_list(const Report& report) {
  Lines items;
  for (const Suspect& suspect : report.suspects) items.push_back(suspect.name + ": " + suspect.why);
  return bounded_list(items);
}

Lines note_lines(const Report& report, std::size_t width) {
  constexpr std::size_t most_notes = 4;
  return wrapped(at_most(report.notes, most_notes), width);
}

Parts bounded_list(Lines items) {
  for (std::string& item : items) item = brief(item, longest_item);
  return {List{at_most(std::move(items), most_items)}};
}

Parts other_diagnoses(const Report& report, bool of_tests) {
  Lines items;
  for (std::size_t i = 1; i < report.diagnoses.size(); ++i) {
    const Diagnosis& other = report.diagnoses[i];
    if (other.test.empty() == of_tests) continue;
    items.push_back(fmt::format("{}{} ({}, {})", of_tests ? other.test + ": " : "",
                                brief(other.summary, 400), other.cause, name_of(other.confidence)));
  }
  return bounded_list(items);
}

Lines other_test_lines(const Report& report, std::size_t width) {
  constexpr std::size_t most_explained = 8;
  constexpr std::size_t most_named = 30;
  Lines lines;
  std::size_t count = 0;
  for (std::size_t i = 1; i < report.diagnoses.size(); ++i) {
    const Diagnosis& other = report.diagnoses[i];
    if (other.test.empty() || ++count > most_named) continue;
    const std::string name = brief(other.test, 2 * width) + " (" + brief(other.cause, 40) + ")";
    std::ranges::move(wrap(name, width, true), std::back_inserter(lines));
    if (count <= most_explained) lines.push_back(shorten("  " + printable(other.summary), width));
  }
  if (count > most_named)
    lines.push_back(fmt::format("and {} more, with cutriage triage", count - most_named));
  return lines;
}

Lines rank_lines(const Report& report, std::size_t width) {
  constexpr std::size_t most_groups = 5;
  std::set<std::string> hosts;
  for (const RankGroup& group : report.ranks) hosts.insert(group.hosts.begin(), group.hosts.end());
  Lines items;
  for (const RankGroup& group : report.ranks) {
    const bool by_host = group.ranks.empty();
    items.push_back((by_host ? name_hosts(group.hosts) : name_ranks(group.ranks)) + ": " +
                    group.story);
    if (!by_host && hosts.size() > 1 && !group.hosts.empty())
      items.back() += " (" + name_hosts(group.hosts) + ")";
  }
  return wrapped(at_most(items, most_groups, "groups"), width);
}

Lines wait_lines(const Report& report, std::size_t width) {
  constexpr std::size_t most_links = 5;
  return wrapped(at_most(wait_sentences(report), most_links, "waits"), width);
}

Parts wait_list(const Report& report) { return bounded_list(wait_sentences(report)); }

Parts rank_table(const Report& report) {
  Table table{{{"Ranks", Column::code}, {"What happened"}, {"Hosts"}}};
  for (const RankGroup& group : report.ranks) {
    if (table.rows.size() == most_items) break;
    table.rows.push_back(
        {format_ranks(group.ranks), brief(group.story, longest_item), name_hosts(group.hosts)});
  }
  return {table};
}

}  // namespace cutriage::analyzer
