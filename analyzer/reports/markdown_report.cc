#include <algorithm>

#include "analyzer/model/frame_names.h"
#include "analyzer/reports/gpu_text.h"
#include "analyzer/reports/holder_text.h"
#include "analyzer/reports/report_parts.h"
#include "analyzer/reports/reports.h"
#include "analyzer/reports/stack_text.h"
#include "analyzer/reports/tree_text.h"
#include "lib/text/escaping.h"
#include "lib/text/plain_text.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

using Lines = std::vector<std::string>;

constexpr std::size_t largest_report = 60'000;  // GitHub takes 65,536 characters in a comment
constexpr std::size_t most_calls = 10;
constexpr std::size_t most_markdown_stacks = 4;
constexpr std::size_t most_quotes = 20;

std::string markdown_section(const std::string& title, const Parts& parts) {
  const std::string body = markdown_of(parts);
  return body.empty() ? "" : markdown_of({Heading{title}}) + "\n" + body;
}

std::string verdict(const Report& report) {
  std::string text = markdown_of({Heading{verdict_sentence(report), 0}});
  if (report.diagnoses.empty()) return text;
  const Diagnosis& best = report.diagnoses.front();
  text += "\n" + markdown_code(best.cause) + ", **" + std::string(name_of(best.confidence)) +
          "**. " + std::string(meaning_of(best.confidence)) + "\n";
  const std::string facts = markdown_of({verdict_properties(report)});
  return facts.empty() ? text : text + "\n" + facts;
}

Parts fixes(const Report& report) {
  Parts parts{List{report.diagnoses.front().fixes, true}};
  if (!report.prove_it.empty())
    parts.insert(parts.end(),
                 {Paragraph{"To prove the cause:"}, Code{{shell_command(report.prove_it)}}});
  return parts;
}

Parts evidence(const Diagnosis& best) {
  Code quoted;
  List reasons;
  for (const Quote& quote : best.evidence) {
    const std::string text = brief(quote.text, 800);
    if (quote.line == 0) {
      reasons.items.push_back(text);
    } else if (quoted.lines.size() < most_quotes) {
      quoted.lines.push_back(base_name(quote.source) + ":" + std::to_string(quote.line) + ": " +
                             text);
    }
  }
  return {quoted, reasons};
}

Parts memory(const Report& report) {
  const std::string& cause = report.diagnoses.front().cause;
  if (cause.starts_with("host-oom")) return {Code{holder_lines(report.processes, page_width)}};
  if (!cause.starts_with("gpu-oom")) return {};
  const Lines sharers = sharer_lines(report, page_width);
  return {Code{device_holder_lines(report, page_width)},
          Paragraph{sharers.empty() ? "" : "Other processes on that GPU:"}, Code{sharers}};
}

Parts threads(const Report& report) {
  Parts parts;
  std::vector<Lines> shown;
  for (const Process& process : report.processes) {
    for (const Thread& thread : process.threads) {
      const Lines lines = stack_lines(thread.frames, page_width);
      if (shown.size() == most_markdown_stacks || std::ranges::find(shown, lines) != shown.end())
        continue;
      shown.push_back(lines);
      parts.emplace_back(Paragraph{"Thread " + std::to_string(thread.tid.value_or(0)) + ":"});
      parts.emplace_back(Code{lines});
    }
  }
  return parts;
}

std::string folded_calls(const Report& report) {
  const Process* process = first_failed_process(report);
  if (process == nullptr || process->calls.empty()) return "";
  return "<details><summary>The last CUDA calls</summary>\n\n" +
         markdown_of({last_calls(*process, most_calls), pending_kernels(*process)}) +
         "\n</details>\n";
}

std::string folded_log(const Report& report, const Excerpt& log) {
  Code code{.title = "From " + base_name(log.source)};
  const std::size_t width = log.lines.empty() ? 0 : std::to_string(log.lines.back().number).size();
  for (const LogLine& line : log.lines) {
    if (&line != log.lines.data() && line.number > (&line - 1)->number + 1)
      code.lines.emplace_back("  ...");
    std::string number = std::to_string(line.number);
    number.insert(0, width - std::min(width, number.size()), ' ');
    code.lines.push_back((is_cited(report, log, line) ? "> " : "  ") + number + "  " +
                         brief(line.text, 300));
  }
  return markdown_of({code});
}

std::string folded_environment(const Report& report) {
  Code variables;
  for (const auto& [name, value] : report.metadata.environment)
    variables.lines.push_back(std::string(name).append("=") + brief(value, 300));
  const std::string command = command_of(report);
  const std::string body = markdown_of({Code{command.empty() ? Lines() : Lines{command}},
                                        job_properties(report), gpu_table(report), variables});
  return body.empty() ? ""
                      : "<details><summary>Environment</summary>\n\n" + body + "\n</details>\n";
}

}  // namespace

std::string render_markdown(const Report& report) {
  Lines sections{verdict(report)};
  if (report.diagnoses.empty()) {
    if (report.stack_tree.empty()) sections.push_back(markdown_section("Threads", threads(report)));
  } else {
    const Diagnosis& best = report.diagnoses.front();
    sections.insert(sections.end(),
                    {markdown_section("What to try", fixes(report)),
                     markdown_section("Evidence", evidence(best)),
                     markdown_section("Stack", {Code{stack_lines(best.stack, page_width)}}),
                     markdown_section("Who holds the memory", memory(report))});
  }
  sections.insert(sections.end(),
                  {markdown_section("Ranks", {rank_table(report)}),
                   markdown_section("Where each process was",
                                    {Code{tree_lines(report.stack_tree, page_width)}}),
                   markdown_section("Experiments", experiment_parts(report)),
                   markdown_of(further_findings(report, 1)), folded_calls(report)});
  for (const Excerpt& log : report.metadata.excerpts) sections.push_back(folded_log(report, log));
  sections.push_back(folded_environment(report));

  std::string text;
  bool is_cut = false;
  for (const std::string& each : sections) {
    const bool fits = text.size() + each.size() < largest_report;
    is_cut = is_cut || !fits;
    if (fits && !each.empty()) text.append(text.empty() ? "" : "\n").append(each);
  }
  return is_cut ? text + "\nParts are left out for their size; `--format json` has them.\n" : text;
}

}  // namespace cutriage::analyzer
