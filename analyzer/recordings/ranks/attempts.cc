#include "analyzer/recordings/ranks/attempts.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

using Lines = std::vector<std::uint64_t>;

constexpr int most_attempts = 256;

// Only the line with which an agent gives up its workers has a local rank.
bool ends_an_attempt(const Event& event) {
  return event.kind == "exit_status" && event.fields.contains("local_rank");
}

// The agents of many nodes may write to one log. Empty if the line does not identify its agent.
std::string agent_of(const Event& event) {
  static const RE2 logger(R"(E\d{4} [\d:.]+ +(\d+) )");
  std::string id;
  if (!RE2::PartialMatch(event.quotes.front().text, logger, &id)) return "";
  return fmt::format("{}/{}", id, event.span.stream);
}

std::optional<int> attempt_by_pid(const Event& event, const std::map<int, int>& restarts) {
  const auto found = event.origin.pid ? restarts.find(*event.origin.pid) : restarts.end();
  return found != restarts.end() ? std::optional(found->second) : std::nullopt;
}

// For each log, the line at which each earlier attempt ended.
std::map<std::string, Lines> ends_of_attempts(const std::vector<Event>& events,
                                              const std::map<int, int>& restarts, int last,
                                              bool succeeded) {
  std::map<std::pair<std::string, std::string>, std::vector<const Event*>> by_agent;
  std::map<std::string, int> final_errors;
  for (const Event& event : events) {
    if (event.recorded) continue;
    const Quote& quote = event.quotes.front();
    if (ends_an_attempt(event)) by_agent[{quote.source, agent_of(event)}].push_back(&event);
    if (event.fields.contains("traced") && contains(quote.text, "ChildFailedError"))
      ++final_errors[quote.source];
  }
  std::map<std::string, Lines> ends;
  for (const auto& [key, failures] : by_agent) {
    // An agent raises its error once, so several errors mean several agents with the same pid.
    const bool is_one_agent = !key.second.empty() && final_errors[key.first] < 2;
    for (std::size_t i = 0; i < failures.size(); ++i) {
      const std::optional<int> recorded = attempt_by_pid(*failures[i], restarts);
      const bool was_restarted =
          recorded ? *recorded < last : succeeded || (is_one_agent && i + 1 < failures.size());
      const std::size_t attempt = std::min(recorded.value_or(static_cast<int>(i)), most_attempts);
      if (!was_restarted) continue;
      Lines& lines = ends[key.first];
      lines.resize(std::max(lines.size(), attempt + 1));
      lines[attempt] = std::max(lines[attempt], failures[i]->quotes.front().line);
    }
  }
  return ends;
}

}  // namespace

std::vector<std::vector<Event>> take_earlier_attempts(std::vector<Event>& events,
                                                      const std::map<int, int>& restarts,
                                                      bool succeeded) {
  int last = 0;
  for (const auto& entry : restarts) last = std::max(last, entry.second);
  std::map<std::string, Lines> ends = ends_of_attempts(events, restarts, last, succeeded);
  if (last == 0 && ends.empty()) return {};

  const auto earlier_attempt = [&](const Event& event) -> std::optional<std::size_t> {
    if (event.recorded) {
      const int attempt = attempt_by_pid(event, restarts).value_or(last);
      if (attempt == last) return std::nullopt;
      return std::min(attempt, most_attempts);
    }
    if (event.kind == "command_line") return std::nullopt;
    const Quote& quote = event.quotes.front();
    const Lines& lines = ends[quote.source];
    const auto end = std::ranges::find_if(lines, [&](auto line) { return quote.line <= line; });
    if (end == lines.end()) return std::nullopt;
    return end - lines.begin();
  };
  std::vector<std::vector<Event>> earlier;
  for (Event& event : std::exchange(events, {})) {
    const std::optional<std::size_t> attempt = earlier_attempt(event);
    if (attempt) earlier.resize(std::max(earlier.size(), *attempt + 1));
    (attempt ? earlier[*attempt] : events).push_back(std::move(event));
  }
  return earlier;
}

}  // namespace cutriage::analyzer
