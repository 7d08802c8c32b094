#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "analyzer/model/frame_names.h"
#include "analyzer/reports/experiment_text.h"
#include "analyzer/reports/gpu_text.h"
#include "analyzer/reports/holder_text.h"
#include "analyzer/reports/rank_text.h"
#include "analyzer/reports/reports.h"
#include "analyzer/reports/stack_text.h"
#include "analyzer/reports/test_text.h"
#include "analyzer/reports/tree_text.h"
#include "lib/text/plain_text.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t body_width = page_width - label_width;
constexpr std::size_t longest_text = 4 * body_width;
constexpr std::size_t most_fixes = 5;
constexpr std::size_t most_notes = 4;
constexpr std::size_t most_rank_groups = 5;
constexpr std::size_t most_stacks = 4;

using Lines = std::vector<std::string>;

void append(Lines& lines, const Lines& more) {
  lines.insert(lines.end(), more.begin(), more.end());
}

// Later lines are indented as far as `lead` is long.
Lines paragraph(const std::string& lead, std::string_view text, std::size_t width = body_width) {
  Lines lines = wrap(shorten(printable(text), longest_text), width - lead.size());
  for (std::size_t i = 0; i < lines.size(); ++i)
    lines[i].insert(0, i == 0 ? lead : std::string(lead.size(), ' '));
  return lines;
}

std::string section(std::string_view title, const Lines& lines) {
  std::string text;
  for (const std::string& line : lines)
    text += inert_line(fmt::format("  {:<11}{}\n", text.empty() ? title : "", line));
  return text;
}

std::string verdict_of(const Diagnosis& diagnosis) {
  return fmt::format("{}, {}", printable(diagnosis.cause), name_of(diagnosis.confidence));
}

std::string headline(const Diagnosis& diagnosis) {
  Lines lines = paragraph("cutriage: ", diagnosis.summary, page_width);
  for (std::string& line : lines) line = inert_line(line);
  const std::string verdict = verdict_of(diagnosis);
  if (width_of(lines.back()) + 2 + width_of(verdict) > page_width) lines.emplace_back();
  const std::size_t used = std::min(width_of(lines.back()) + width_of(verdict), page_width);
  lines.back().append(page_width - used, ' ').append(verdict);
  return fmt::format("{}\n\n", fmt::join(lines, "\n"));
}

Lines where_lines(const Origin& origin) {
  Lines parts;
  if (origin.rank) parts.push_back(fmt::format("rank {}", *origin.rank));
  if (origin.pid) parts.push_back(fmt::format("pid {}", *origin.pid));
  if (!origin.host.empty()) parts.push_back("host " + origin.host);
  return parts.empty() ? parts : paragraph("", fmt::format("{}", fmt::join(parts, ", ")));
}

std::string ranks_text(const Report& report) {
  Lines lines;
  for (const std::string& line : rank_lines(report.ranks, most_rank_groups))
    append(lines, paragraph("", line));
  return section("ranks", lines);
}

Lines evidence_lines(const Diagnosis& diagnosis) {
  Lines lines;
  for (const Quote& quote : diagnosis.evidence) {
    if (quote.line == 0) {
      append(lines, paragraph("", quote.text));
      continue;
    }
    const std::string text =
        fmt::format("{}:{}: {}", base_name(quote.source), quote.line, quote.text);
    Lines wrapped = wrap(shorten(printable(text), (2 * body_width) - 16), body_width - 2);
    for (std::size_t i = 0; i < wrapped.size(); ++i) {
      lines.push_back((i == 0 ? "" : "  ") + shorten(wrapped[i], body_width - 2));
    }
  }
  return lines;
}

Lines fix_lines(const Diagnosis& diagnosis) {
  Lines lines;
  for (std::size_t i = 0; i < std::min(diagnosis.fixes.size(), most_fixes); ++i) {
    append(lines, paragraph(fmt::format("{}. ", i + 1), diagnosis.fixes[i]));
  }
  return lines;
}

Lines note_lines(const std::vector<std::string>& notes) {
  Lines lines;
  for (std::size_t i = 0; i < std::min(notes.size(), most_notes); ++i)
    append(lines, paragraph("", notes[i]));
  if (notes.size() > most_notes) {
    lines.push_back(fmt::format("and {} more, with --format json", notes.size() - most_notes));
  }
  return lines;
}

// After a failure for lack of host memory, and for a job that may have been killed unseen.
std::string host_memory_text(const Report& report) {
  const bool is_unseen = !report.host_memory.has_ended &&
                         std::ranges::any_of(report.processes, &Process::is_cut_short);
  if (report.diagnoses.empty() ? !is_unseen
                               : !report.diagnoses.front().cause.starts_with("host-oom"))
    return "";
  return section("holders", holder_lines(report.processes, body_width)) +
         section("latest", is_unseen ? allocation_lines(report.processes, body_width) : Lines());
}

// Threads with the same stack are shown as one.
Lines thread_lines(const std::vector<Process>& processes) {
  std::vector<std::pair<Lines, std::vector<int>>> groups;
  for (const Process& process : processes) {
    for (const Thread& thread : process.threads) {
      const Lines stack = stack_lines(thread.frames, body_width - 2);
      auto group =
          std::ranges::find_if(groups, [&](const auto& each) { return each.first == stack; });
      if (group == groups.end()) group = groups.insert(group, {stack, {}});
      group->second.push_back(thread.tid.value_or(0));
    }
  }
  Lines lines;
  for (std::size_t i = 0; i < std::min(groups.size(), most_stacks); ++i) {
    const auto& [stack, tids] = groups[i];
    lines.push_back(
        fmt::format("thread {}{}", tids.front(),
                    tids.size() > 1 ? fmt::format(" and {} more", tids.size() - 1) : ""));
    for (const std::string& line : stack) lines.push_back("  " + line);
  }
  if (groups.size() > most_stacks) {
    lines.push_back(
        fmt::format("and {} more stacks, with --format json", groups.size() - most_stacks));
  }
  return lines;
}

std::string gpu_text(const Report& report) {
  const Diagnosis& best = report.diagnoses.front();
  if (best.cause.starts_with("gpu-oom")) {
    return section("holders", device_holder_lines(report, body_width)) +
           section("sharing", sharer_lines(report, body_width));
  }
  const bool kernels_matter = best.cause.starts_with("kernel") || !best.in_flight.empty();
  return kernels_matter ? section("kernels", kernel_lines(report, body_width)) : "";
}

std::string failure_text(const Report& report) {
  const Diagnosis& best = report.diagnoses.front();
  Lines suspects;
  for (const Suspect& suspect : report.suspects)
    append(suspects, paragraph("", suspect.name + ": " + suspect.why));
  Lines others;
  for (const Diagnosis& other : std::span(report.diagnoses).subspan(1)) {
    if (!other.test.empty()) continue;
    append(others, paragraph("", fmt::format("{} ({})", other.summary, verdict_of(other))));
  }
  const std::string findings =
      section("test", best.test.empty() ? Lines() : paragraph("", best.test)) +
      section("process", where_lines(report.first_failure)) + ranks_text(report) +
      section("in flight", best.in_flight.empty() ? Lines() : paragraph("", best.in_flight)) +
      section("stack", stack_lines(best.stack, body_width)) +
      section("tree", tree_lines(report.stack_tree, body_width)) + host_memory_text(report) +
      gpu_text(report) + section("evidence", evidence_lines(best)) + section("suspects", suspects) +
      section("also", others) + section("more tests", other_test_lines(report, body_width));
  const std::string tested = section("tested", experiment_lines(report, body_width)) +
                             section("untested", untested_lines(report, body_width));
  return headline(best) + findings + (findings.empty() ? "" : "\n") + tested +
         (tested.empty() ? "" : "\n") + section("try", fix_lines(best)) +
         section("prove it", proving_lines(report, body_width)) +
         section("retry", best.retry ? Lines{"Running it again unchanged can help."} : Lines());
}

}  // namespace

std::string render_text(const Report& report) {
  if (report.confirmation && report.diagnoses.empty()) return failureless_text(report);
  const std::string& details = report.details.empty() ? report.folder : report.details;
  const std::string verdict =
      report.diagnoses.empty()
          ? "cutriage: no failure found\n" + (report.ranks.size() > 1 ? ranks_text(report) : "") +
                section("threads", thread_lines(report.processes)) + host_memory_text(report)
          : failure_text(report);
  return verdict + section("notes", note_lines(report.notes)) +
         section("details", details.empty() ? Lines() : Lines{printable(details)});
}

}  // namespace cutriage::analyzer
