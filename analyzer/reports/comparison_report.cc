#include "analyzer/reports/comparison_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "analyzer/reports/content/report_parts.h"
#include "lib/text/escaping.h"
#include "lib/text/quantities.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t most_differences = 10;
constexpr std::size_t most_suspects = 6;
constexpr std::size_t most_gpus = 8;
constexpr std::size_t most_named = 8;
constexpr double least_shown_weight = 0.11;

std::string title_of(const Comparison& comparison) {
  const Outline* bad = comparison.bad();
  if (bad == nullptr) {
    return comparison.differences.empty() ? "Nothing that both runs show differs."
                                          : comparison.differences.front().text;
  }
  const std::string start = comparison.letter_of(*bad) + " failed and " +
                            comparison.letter_of(comparison.other_than(*bad)) +
                            " shows no failure. ";
  const std::size_t count = suspects_of(comparison).size();
  return start + (count == 0   ? "No argument, variable or version that both show differs."
                  : count == 1 ? "One difference may be why."
                               : fmt::format("{} differences may be why.", count));
}

std::string line_of(const Outline& run) {
  if (!run.failed) return run.name;
  return run.name + ": " + (run.cause.empty() ? "failed" : run.summary + " (" + run.cause + ")");
}

void add_cells(const MemoryUse* use, const std::string& name, std::vector<std::string>& row) {
  if (use == nullptr)
    row.resize(row.size() + 3, "-");
  else
    row.insert(row.end(),
               {name, format_size(use->peak), use->steady ? format_size(*use->steady) : "-"});
}

// Of many GPUs, those that differ most.
std::vector<std::size_t> gpu_rows(const Outline& a, const Outline& b) {
  std::vector<std::size_t> rows(std::max(a.gpus.size(), b.gpus.size()));
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::stable_sort(rows, std::greater(), [&](std::size_t row) {
    return row < std::min(a.gpus.size(), b.gpus.size())
               ? std::abs(a.gpus[row].peak - b.gpus[row].peak)
               : -1;
  });
  rows.resize(std::min(rows.size(), most_gpus));
  std::ranges::sort(rows);
  return rows;
}

void add_memory(const Comparison& comparison, Parts& parts) {
  const Outline& a = comparison.a;
  const Outline& b = comparison.b;
  const Column peak{"peak", Column::number};
  const Column steady{"steady", Column::number};
  Table table{{{"A"}, peak, steady, {"B"}, peak, steady}};
  for (const std::size_t index : gpu_rows(a, b)) {
    std::vector<std::string>& row = table.rows.emplace_back();
    for (const Outline* run : {&a, &b}) {
      const GpuUse* gpu = index < run->gpus.size() ? &run->gpus[index] : nullptr;
      add_cells(gpu, gpu != nullptr ? name_of(*gpu, *run) : "", row);
    }
  }
  if (a.host || b.host) {
    std::vector<std::string>& row = table.rows.emplace_back();
    for (const Outline* run : {&a, &b}) add_cells(run->host ? &*run->host : nullptr, "host", row);
  }
  if (table.rows.empty()) return;
  parts.insert(parts.end(), {Heading{"Memory"}, table});
  if (const std::size_t count = std::max(a.gpus.size(), b.gpus.size()); count > most_gpus) {
    parts.emplace_back(Paragraph{
        fmt::format("These are {} of {} GPUs. --format json has all.", most_gpus, count)});
  }
}

std::string names_of(const std::vector<const Difference*>& rest) {
  Lines names(rest.size());
  std::ranges::transform(rest, names.begin(), &Difference::subject);
  return first_few(names, most_named) + ". --format json has them all.";
}

// The differences that are worth a line each, and the rest.
std::pair<std::vector<const Difference*>, std::vector<const Difference*>> shown_and_rest(
    const std::vector<const Difference*>& all, std::size_t most) {
  constexpr std::size_t few = 4;
  std::size_t count = 0;
  while (count < std::min(all.size(), most) &&
         (count < few || all[count]->weight >= least_shown_weight))
    ++count;
  const auto middle = all.begin() + static_cast<std::ptrdiff_t>(count);
  return {{all.begin(), middle}, {middle, all.end()}};
}

// The shell that the test is pasted into may have the variables of either run.
std::vector<std::string> to_start_like(const Outline& bad, const Comparison& comparison) {
  std::vector<std::string> words{"env"};
  std::vector<std::string> assignments;
  for (const Difference& each : comparison.differences) {
    if (each.kind != "variable" || each.change.empty()) continue;
    if (const auto own = bad.variables.find(each.subject); own != bad.variables.end()) {
      assignments.push_back(own->first + "=" + own->second);
    } else {
      words.insert(words.end(), {"-u", each.subject});
    }
  }
  words.insert(words.end(), assignments.begin(), assignments.end());
  return words.size() > 1 ? words : std::vector<std::string>();
}

void add_suspects(const Comparison& comparison, Parts& parts) {
  const auto [shown, rest] = shown_and_rest(suspects_of(comparison), most_suspects);
  if (shown.empty()) return;
  parts.emplace_back(Heading{"Suspects, and how to test each"});
  for (const Difference* suspect : shown) {
    const std::vector<std::string> test = test_of(*suspect, comparison);
    if (test.empty()) {
      parts.emplace_back(Paragraph{suspect->text + " " + suspect->how});
    } else {
      parts.emplace_back(Code{{shell_command(test)}, suspect->text, true});
    }
  }
  if (!rest.empty()) parts.emplace_back(Paragraph{"Also: " + names_of(rest)});
}

void add_differences(const Comparison& comparison, Parts& parts) {
  std::vector<const Difference*> all;
  for (const Difference& each : comparison.differences) {
    if (comparison.bad() == nullptr || !each.may_cause) all.push_back(&each);
  }
  // The title already states the first difference.
  if (comparison.bad() == nullptr && !all.empty()) all.erase(all.begin());
  const auto [shown, rest] = shown_and_rest(all, most_differences);
  List list;
  for (const Difference* each : shown) list.items.push_back(each->text);
  if (!rest.empty()) list.items.push_back("Also: " + names_of(rest));
  if (!list.items.empty()) parts.insert(parts.end(), {Heading{"Other differences"}, list});
}

}  // namespace

std::vector<const Difference*> suspects_of(const Comparison& comparison) {
  std::vector<const Difference*> suspects;
  for (const Difference& each : comparison.differences) {
    if (comparison.bad() != nullptr && each.may_cause) suspects.push_back(&each);
  }
  return suspects;
}

std::vector<std::string> test_of(const Difference& suspect, const Comparison& comparison) {
  if (suspect.change.empty() || comparison.bad() == nullptr) return {};
  std::vector<std::string> words = to_start_like(*comparison.bad(), comparison);
  words.insert(words.end(), {"cutriage", "confirm", "--try", suspect.change, "--"});
  const std::vector<std::string>& command = comparison.bad()->command;
  words.insert(words.end(), command.begin(), command.end());
  if (command.empty()) words.emplace_back("COMMAND");
  return words;
}

Document document_of(const Comparison& comparison) {
  Document document{title_of(comparison),
                    {Properties{{{"A", line_of(comparison.a)}, {"B", line_of(comparison.b)}}}}};
  add_suspects(comparison, document.parts);
  add_differences(comparison, document.parts);
  add_memory(comparison, document.parts);
  if (!comparison.notes.empty())
    document.parts.insert(document.parts.end(), {Heading{"Notes"}, List{comparison.notes}});
  return document;
}

}  // namespace cutriage::analyzer
