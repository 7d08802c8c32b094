#include <fmt/format.h>

#include <algorithm>

#include "analyzer/reports/ci/ci_reports.h"
#include "analyzer/reports/ci/group_text.h"
#include "analyzer/reports/content/report_parts.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// GitHub refuses a job's summary of over 1 MiB.
constexpr std::size_t most_in_full = 25;
constexpr std::size_t most_group_rows = 200;
constexpr std::size_t longest_text = 300;

std::string triage_title(const Triage& triage) {
  const std::string jobs = counted(triage.jobs, "job");
  const std::string unread = counted(triage.errors.size(), "input") + " could not be read";
  if (triage.groups.empty() && !triage.errors.empty()) return "no verdict, since " + unread;
  std::string title = triage.groups.empty()
                          ? "no failure found in " + jobs
                          : fmt::format("{} of {} failed, with {}", triage.failed_jobs, jobs,
                                        counted(triage.groups.size(), "distinct problem"));
  if (triage.has_known_file && !triage.groups.empty()) {
    const std::size_t unknown = count_new(triage);
    title += fmt::format(": {} new, {} known", unknown, triage.groups.size() - unknown);
  }
  if (!triage.errors.empty()) title += "; " + unread;
  return title;
}

void add_rest(std::size_t count, std::size_t shown, Parts& parts) {
  if (count > shown)
    parts.emplace_back(Paragraph{fmt::format("And {} more, with --format json.", count - shown)});
}

void add_groups(const std::string& heading, const std::vector<const Group*>& groups, Parts& parts) {
  if (groups.empty()) return;
  parts.emplace_back(Heading{heading});
  Table rest{
      {{"count", Column::number}, {"cause"}, {"retry"}, {"signature", Column::code}, {"example"}}};
  for (std::size_t i = 0; i < std::min(groups.size(), most_in_full + most_group_rows); ++i) {
    const Group& group = *groups[i];
    const Diagnosis& example = group.example;
    if (i >= most_in_full) {
      rest.rows.push_back(
          {fmt::to_string(group.count), example.cause, group.retry ? "yes" : "no", group.signature,
           brief(example.test.empty() ? group.example_job : example.test, longest_text)});
      continue;
    }
    parts.emplace_back(Heading{
        fmt::format("{} × {}, {}", group.count, example.cause, name_of(example.confidence)), 2});
    Properties facts{facts_of(group)};
    facts.items.insert(facts.items.begin(), {"what", example.summary});
    for (auto& [name, value] : facts.items) value = brief(value, longest_text);
    parts.emplace_back(std::move(facts));
  }
  parts.emplace_back(std::move(rest));
  add_rest(groups.size(), most_in_full + most_group_rows, parts);
}

void add_no_longer_seen(const std::vector<KnownFailure>& entries, Parts& parts) {
  if (entries.empty()) return;
  Table table{{{"signature", Column::code}, {"cause"}, {"note"}}};
  for (std::size_t i = 0; i < std::min(entries.size(), most_group_rows); ++i) {
    const std::string remark = remark_of(entries[i]);
    table.rows.push_back({entries[i].signature, brief(entries[i].cause, longest_text),
                          brief(remark.empty() ? entries[i].summary : remark, longest_text)});
  }
  parts.insert(parts.end(), {Heading{"No longer seen"}, std::move(table)});
  add_rest(entries.size(), most_group_rows, parts);
}

void add_list(const std::string& heading, const Lines& items, Parts& parts) {
  if (!items.empty())
    parts.insert(parts.end(), {Heading{heading}, List{at_most(items, most_in_full)}});
}

}  // namespace

Document triage_document(const Triage& triage) {
  std::vector<const Group*> unknown;
  std::vector<const Group*> known;
  for (const Group& group : triage.groups) (group.known ? known : unknown).push_back(&group);
  Document document{triage_title(triage)};
  add_groups(triage.has_known_file ? "New" : "Problems", unknown, document.parts);
  add_groups("Known", known, document.parts);
  add_no_longer_seen(triage.no_longer_seen, document.parts);
  add_list("Not read", triage.errors, document.parts);
  add_list("Notes", triage.notes, document.parts);
  return document;
}

}  // namespace cutriage::analyzer
