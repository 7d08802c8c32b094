// The fixes, the evidence, the last CUDA calls and the environment.

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/reports/content/content.h"
#include "analyzer/reports/html/page.h"
#include "analyzer/reports/views/views.h"
#include "lib/text/escaping.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer::html {
namespace {

bool looks_like_code(std::string_view word) {
  const auto has = [&](std::string_view part) { return contains(word, part); };
  const bool is_dotted = word.size() > 5 && word.front() >= 'a' && has(".");
  return word.size() > 2 && (is_dotted || word.starts_with("--") || word.starts_with('/') ||
                             has("_") || has("=") || has("::") || has("()"));
}

// Rules write plain sentences. The flags, variables and names in them get a fixed font.
std::string prose(std::string_view raw) {
  Lines words = split_copy(brief(raw, 1000), " ");
  for (std::string& word : words) {
    const std::size_t start = word.starts_with('(') ? 1 : 0;
    const char* closers = word.find('(', start) == word.npos ? ".,;:)" : ".,;:";
    const std::size_t end = std::max(word.find_last_not_of(closers) + 1, start);
    const std::string core = word.substr(start, end - start);
    word = looks_like_code(core)
               ? html_text(word.substr(0, start)) + element("code", html_text(core)) +
                     html_text(word.substr(end))
               : html_text(word);
  }
  return join(words);
}

std::string command_box(const std::string& command) {
  return command.empty() ? "" : element("pre", {{"class", "command"}}, html_text(command));
}

std::string quote_of(const Report& report, const Quote& quote) {
  if (quote.line == 0) return element("li", prose(quote.text));
  const std::string anchor = anchor_of(report, quote);
  const std::string place = html_text(fmt::format("{}:{}", base_name(quote.source), quote.line));
  return element(
      "li", {{"class", "quote"}},
      element(anchor.empty() ? "span" : "a",
              {{"class", "place"}, {"href", anchor.empty() ? "" : "#" + anchor}}, place) +
          element("samp", html_text(brief(quote.text, 400))));
}

}  // namespace

std::string fix_view(const Report& report) {
  std::string items;
  for (const std::string& fix : best_diagnosis(report).fixes) items += element("li", prose(fix));
  return items.empty() ? "" : element("ol", {{"class", "fixes"}}, items);
}

std::string proof_view(const Report& report) { return command_box(shell_command(report.prove_it)); }

std::string evidence_view(const Report& report) {
  constexpr std::size_t most_quotes = 20;
  const std::vector<Quote>& quotes = best_diagnosis(report).evidence;
  std::string items;
  for (std::size_t i = 0; i < std::min(quotes.size(), most_quotes); ++i)
    items += quote_of(report, quotes[i]);
  return items.empty() ? "" : element("ul", {{"class", "evidence"}}, items);
}

std::string call_view(const Report& report) {
  constexpr std::size_t calls_shown = 8;
  constexpr std::size_t most_calls = 64;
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
  std::string text = html_of({latest}) +
                     folded(fmt::format("{} earlier", earlier.rows.size()), html_of({earlier}));
  if (!process->pending_kernels.empty())
    text += html_of(
        {Heading{"Kernels since the last clean synchronization", 2}, pending_kernels(*process)});
  text += html_of({Code{process->driver_log, "The driver's log"}});
  return text.empty() ? ""
                      : text + hint("These are the calls of " + origin_text(process->origin) + ".");
}

std::string environment_view(const Report& report) {
  Table variables{{{"Variable", Column::code}, {"Value", Column::code}}};
  for (const auto& [name, value] : report.metadata.environment)
    variables.rows.push_back({name, brief(value, 1000)});
  return command_box(command_of(report)) +
         html_of({job_properties(report), gpu_table(report), variables});
}

}  // namespace cutriage::analyzer::html
