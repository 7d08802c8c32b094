#include "analyzer/reports/content/report_parts.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/reports/content/content.h"
#include "lib/text/plain_text.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {

std::string brief(std::string_view text, std::size_t width) {
  return shorten(printable(text), width);
}

std::string more_in_json(std::size_t count, std::string_view noun) {
  return fmt::format("and {} more{}{}, with --format json", count, noun.empty() ? "" : " ", noun);
}

Lines at_most(Lines items, std::size_t most, std::string_view noun) {
  if (const std::size_t count = items.size(); count > most) {
    items.resize(most);
    items.push_back(more_in_json(count - most, noun));
  }
  return items;
}

std::string first_few(Lines names, std::size_t most) {
  const std::size_t count = names.size();
  names.resize(std::min(count, most));
  return join(names, ", ") + (count > most ? fmt::format(" and {} more", count - most) : "");
}

void add_to_list(std::string& list, const std::string& item) {
  list.append(list.empty() ? "" : ", ").append(item);
}

void add_paragraph(Lines& lines, std::string lead, std::string_view text, std::size_t width) {
  for (const std::string& line : wrap(text, width - lead.size())) {
    lines.push_back(lead + line);
    lead.assign(lead.size(), ' ');
  }
}

std::string origin_text(const Origin& origin) {
  std::string text;
  if (origin.rank) add_to_list(text, fmt::format("rank {}", *origin.rank));
  if (origin.pid) add_to_list(text, fmt::format("pid {}", *origin.pid));
  if (!origin.host.empty()) add_to_list(text, "host " + origin.host);
  return text;
}

std::string verdict_sentence(const Report& report) {
  if (!report.diagnoses.empty()) return brief(report.diagnoses.front().summary, 400);
  if (report.confirmation) return brief(report.confirmation->summary, 400);
  if (report.failed) return "The job failed, and nothing shows why.";
  return "N" + all_clear_text(report).substr(1) + ".";
}

std::string_view meaning_of(Confidence confidence) {
  if (confidence == Confidence::confirmed) return "An experiment showed it.";
  if (confidence == Confidence::certain) return "The evidence shows it directly.";
  if (confidence == Confidence::likely) return "It is the usual explanation, and others exist.";
  return "It fits the evidence, which is too thin to say more.";
}

const Diagnosis& best_diagnosis(const Report& report) {
  static const Diagnosis none;
  return report.diagnoses.empty() ? none : report.diagnoses.front();
}

const Process* first_failed_process(const Report& report) {
  const Origin& first = report.first_failure;
  const auto found = std::ranges::find_if(report.processes, [&](const Process& process) {
    const Origin& own = process.origin;
    const bool is_same = first.pid ? own.pid == first.pid : first.rank && own.rank == first.rank;
    return is_same && (first.host.empty() || own.host == first.host) &&
           (!process.calls.empty() || !process.devices.empty());
  });
  return found != report.processes.end() ? &*found : nullptr;
}

bool is_cited(const Report& report, const Excerpt& log, const LogLine& line) {
  return std::ranges::any_of(report.diagnoses, [&](const Diagnosis& diagnosis) {
    return std::ranges::any_of(diagnosis.evidence, [&](const Quote& quote) {
      return quote.line == line.number && quote.source == log.source;
    });
  });
}

}  // namespace cutriage::analyzer
