#include <algorithm>
#include <array>

#include "analyzer/model/frame_names.h"
#include "analyzer/reports/html/page.h"
#include "analyzer/reports/html/views.h"
#include "analyzer/reports/report_parts.h"
#include "analyzer/reports/reports.h"
#include "lib/text/escaping.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

using html::element;

// Each view is bounded, but text that is all markup grows sixfold.
constexpr std::size_t largest_body = 1'900'000;
constexpr std::size_t most_quotes = 20;
constexpr std::size_t calls_shown = 8;
constexpr std::size_t most_calls = 64;

struct Section {
  std::string id;  // also its name in the menu
  std::string title;
  std::string html;
};

bool looks_like_code(std::string_view word) {
  const auto has = [&](std::string_view part) { return word.find(part) != word.npos; };
  const bool is_dotted = word.size() > 5 && word.front() >= 'a' && has(".");
  return word.size() > 2 && (is_dotted || word.starts_with("--") || word.starts_with('/') ||
                             has("_") || has("=") || has("::") || has("()"));
}

// Rules write plain sentences. The flags, variables and names in them get a fixed font.
std::string prose(std::string_view raw) {
  const std::string text = brief(raw, 1000);
  std::string result;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find(' '));
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    const std::size_t start = word.starts_with('(') ? 1 : 0;
    const char* closers = word.find('(', start) == word.npos ? ".,;:)" : ".,;:";
    const std::size_t end = std::max(word.find_last_not_of(closers) + 1, start);
    const std::string_view core = word.substr(start, end - start);
    result += looks_like_code(core)
                  ? html_text(word.substr(0, start)) + element("code", html_text(core)) +
                        html_text(word.substr(end))
                  : html_text(word);
    if (!rest.empty()) result += ' ';
  }
  return result;
}

std::string command_box(const std::string& command) {
  return element("pre", {{"class", "command"}}, html_text(command));
}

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

std::string fixes_of(const Report& report) {
  if (report.diagnoses.empty()) return "";
  std::string items;
  for (const std::string& fix : report.diagnoses.front().fixes) items += element("li", prose(fix));
  std::string text = items.empty() ? "" : element("ol", {{"class", "fixes"}}, items);
  if (!report.prove_it.empty()) {
    text += element("h3", "To prove the cause") + command_box(shell_command(report.prove_it));
  }
  return text;
}

std::string quote_of(const Report& report, const Quote& quote) {
  if (quote.line == 0) return element("li", prose(quote.text));
  const std::string anchor = html::anchor_of(report, quote);
  const std::string place = html_text(base_name(quote.source) + ":" + std::to_string(quote.line));
  return element(
      "li", {{"class", "quote"}},
      element(anchor.empty() ? "span" : "a",
              {{"class", "place"}, {"href", anchor.empty() ? "" : "#" + anchor}}, place) +
          element("samp", html_text(brief(quote.text, 400))));
}

std::string evidence_of(const Report& report) {
  std::string items;
  const std::vector<Quote> quotes =
      report.diagnoses.empty() ? std::vector<Quote>() : report.diagnoses.front().evidence;
  for (std::size_t i = 0; i < std::min(quotes.size(), most_quotes); ++i)
    items += quote_of(report, quotes[i]);
  return (items.empty() ? "" : element("ul", {{"class", "evidence"}}, items)) +
         html_of(further_findings(report, 2));
}

std::string calls_of(const Report& report) {
  const Process* process = first_failed_process(report);
  if (process == nullptr) {
    const auto user = std::ranges::find_if(report.processes,
                                           [](const Process& each) { return !each.calls.empty(); });
    if (user == report.processes.end()) return "";
    process = &*user;
  }
  Table latest = last_calls(*process, most_calls);
  Table earlier{latest.columns};
  if (latest.rows.size() > calls_shown) {
    earlier.rows.assign(latest.rows.begin() + calls_shown, latest.rows.end());
    latest.rows.resize(calls_shown);
  }
  std::string text =
      html_of({latest}) +
      html::folded(std::to_string(earlier.rows.size()) + " earlier", html_of({earlier}));
  if (!process->pending_kernels.empty())
    text += html_of(
        {Heading{"Kernels since the last clean synchronization", 2}, pending_kernels(*process)});
  text += html_of({Code{process->driver_log, "The driver's log"}});
  return text.empty() ? "" : text + html::hint("Of " + origin_text(process->origin) + ".");
}

std::string environment_of(const Report& report) {
  Table variables{{{"Variable", Column::code}, {"Value", Column::code}}};
  for (const auto& [name, value] : report.metadata.environment)
    variables.rows.push_back({name, brief(value, 1000)});
  const std::string command = command_of(report);
  return (command.empty() ? "" : command_box(command)) +
         html_of({job_properties(report), gpu_table(report), variables});
}

std::string markup_of(const Section& section) {
  if (section.html.empty()) return "";
  return element("section", {{"id", section.id}}, element("h2", section.title) + section.html) +
         "\n";
}

}  // namespace

std::string render_html(const Report& report) {
  const std::string findings =
      markup_of({"fixes", "What to try", fixes_of(report)}) +
      markup_of(
          {"evidence", report.diagnoses.empty() ? "Findings" : "Evidence", evidence_of(report)});
  const std::array<Section, 10> sections{{
      {"memory", "Memory over time", html::memory_charts(report)},
      {"holders", "Who held the GPU", html::device_bars(report)},
      {"sites", "Memory by call site", html::flame_graphs(report)},
      {"tree", "Where each process was", html::stack_tree_view(report)},
      {"stack", "Stack", html::stack_view(report)},
      {"calls", "The last CUDA calls", calls_of(report)},
      {"ranks", "Ranks", html::rank_grid(report)},
      {"logs", "Logs", html::log_view(report)},
      {"experiments", "Experiments", html_of(experiment_parts(report))},
      {"environment", "Environment", environment_of(report)},
  }};
  std::string menu;
  std::string body;
  for (Section section : sections) {
    if (section.html.empty()) continue;
    if (findings.size() + body.size() + section.html.size() > largest_body)
      section.html = html::hint("This is left out for its size; --format json has it.");
    menu += element("a", {{"href", "#" + section.id}}, section.id);
    body += markup_of(section);
  }
  return html::page(
      verdict_sentence(report),
      header_of(report) +
          element("main",
                  (findings.empty() ? "" : element("div", {{"class", "findings"}}, findings)) +
                      (menu.empty() ? "" : element("nav", {{"aria-label", "Sections"}}, menu)) +
                      body));
}

}  // namespace cutriage::analyzer
