#include <algorithm>

#include "analyzer/reports/ci/ci_reports.h"
#include "analyzer/reports/ci/group_text.h"
#include "lib/text/plain_text.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// GitHub refuses a job's summary of over 1 MiB.
constexpr std::size_t most_in_full = 25;
constexpr std::size_t most_rows = 200;
constexpr std::size_t longest_text = 300;

std::string brief(const std::string& text) { return shorten(printable(text), longest_text); }

std::string title_of(const Triage& triage) {
  const std::string failed =
      std::to_string(triage.failed_jobs) + " of " + counted(triage.jobs, "job");
  std::string title = triage.groups.empty() ? "no failure found in " + counted(triage.jobs, "job")
                                            : failed + " failed, with " +
                                                  counted(triage.groups.size(), "distinct problem");
  if (triage.has_known_file && !triage.groups.empty()) {
    const std::size_t unknown = count_new(triage);
    title += ": " + std::to_string(unknown) + " new, " +
             std::to_string(triage.groups.size() - unknown) + " known";
  }
  if (!triage.errors.empty())
    title += "; " + counted(triage.errors.size(), "input") + " could not be read";
  return title;
}

void add_rest(std::size_t count, std::size_t shown, Parts& parts) {
  if (count > shown)
    parts.emplace_back(
        Paragraph{"And " + std::to_string(count - shown) + " more, with --format json."});
}

void add_groups(const std::string& heading, const std::vector<const Group*>& groups, Parts& parts) {
  if (groups.empty()) return;
  parts.emplace_back(Heading{heading});
  Table rest{
      {{"count", Column::number}, {"cause"}, {"retry"}, {"signature", Column::code}, {"example"}}};
  for (std::size_t i = 0; i < std::min(groups.size(), most_in_full + most_rows); ++i) {
    const Group& group = *groups[i];
    const Diagnosis& example = group.example;
    if (i >= most_in_full) {
      rest.rows.push_back({std::to_string(group.count), example.cause, group.retry ? "yes" : "no",
                           group.signature,
                           brief(example.test.empty() ? group.example_job : example.test)});
      continue;
    }
    parts.emplace_back(Heading{std::to_string(group.count) + " × " + example.cause + ", " +
                                   std::string(name_of(example.confidence)),
                               2});
    Properties facts{facts_of(group)};
    facts.items.insert(facts.items.begin(), {"what", example.summary});
    for (auto& [name, value] : facts.items) value = brief(value);
    parts.emplace_back(std::move(facts));
  }
  parts.emplace_back(std::move(rest));
  add_rest(groups.size(), most_in_full + most_rows, parts);
}

void add_no_longer_seen(const std::vector<KnownFailure>& entries, Parts& parts) {
  if (entries.empty()) return;
  Table table{{{"signature", Column::code}, {"cause"}, {"note"}}};
  for (std::size_t i = 0; i < std::min(entries.size(), most_rows); ++i) {
    const std::string remark = remark_of(entries[i]);
    table.rows.push_back({entries[i].signature, brief(entries[i].cause),
                          brief(remark.empty() ? entries[i].summary : remark)});
  }
  parts.insert(parts.end(), {Heading{"No longer seen"}, std::move(table)});
  add_rest(entries.size(), most_rows, parts);
}

void add_list(const std::string& heading, std::vector<std::string> items, Parts& parts) {
  if (items.empty()) return;
  const std::size_t count = items.size();
  items.resize(std::min(count, most_in_full));
  parts.insert(parts.end(), {Heading{heading}, List{std::move(items)}});
  add_rest(count, most_in_full, parts);
}

}  // namespace

Document triage_document(const Triage& triage) {
  std::vector<const Group*> unknown;
  std::vector<const Group*> known;
  for (const Group& group : triage.groups) (group.known ? known : unknown).push_back(&group);
  Document document{title_of(triage)};
  add_groups(triage.has_known_file ? "New" : "Problems", unknown, document.parts);
  add_groups("Known", known, document.parts);
  add_no_longer_seen(triage.no_longer_seen, document.parts);
  add_list("Not read", triage.errors, document.parts);
  add_list("Notes", triage.notes, document.parts);
  return document;
}

}  // namespace cutriage::analyzer
