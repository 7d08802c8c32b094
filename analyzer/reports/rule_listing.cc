#include "analyzer/reports/rule_listing.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/reports/json/json_values.h"
#include "analyzer/rulebook/experiment_rule.h"
#include "lib/text/escaping.h"
#include "lib/text/plain_text.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

std::string entry(std::string_view title, std::string_view text, std::size_t title_width) {
  std::string result;
  for (const std::string& line : wrap(printable(text), page_width - title_width)) {
    result +=
        fmt::format("{:<{}}{}\n", result.empty() ? printable(title) + " " : "", title_width, line);
  }
  return result;
}

std::vector<std::string> rules_of(const RuleBook& book, const std::string& cause) {
  std::vector<std::string> ids;
  for (const Rule& rule : book.rules) {
    if (rule.cause == cause) ids.push_back(rule.id);
  }
  return ids;
}

std::string remark_text(const Remark& remark) {
  return remark.when ? fmt::format("[if {}] {}", remark.when->text, remark.text.text)
                     : remark.text.text;
}

std::string heading_of(const auto& rule) {
  return printable(fmt::format("{} ({}:{})", rule.id, rule.place.file, rule.place.line)) + "\n";
}

std::string rule_text(const RuleBook& book, const Rule& rule) {
  std::string text = heading_of(rule);
  const auto add = [&](std::string_view title, std::string_view value) {
    text += entry(fmt::format("  {}", title), value, 12);
  };
  add("verdict",
      rule.role == Role::harmless
          ? "harmless"
          : fmt::format("{}, {}, {}; a retry {} help", rule.cause, name_of(rule.confidence),
                        name_of(rule.role), rule.retry ? "can" : "does not"));
  add("event", join(rule.events, ", "));
  for (const Message& message : book.messages) {
    if (message.event != rule.id) continue;
    for (const Snippet& pattern : message.patterns) add("pattern", pattern.text);
  }
  for (const auto& [name, value] : rule.lets) add("let", name + " = " + value.text);
  if (rule.when) add("when", rule.when->text);
  if (rule.summary) add("summary", rule.summary->text);
  for (const Remark& fix : rule.fixes) add("fix", remark_text(fix));
  return text;
}

std::string command_text(const Invocation& invocation) {
  std::string text;
  for (const auto& [name, value] : invocation.environment)
    text += name + "=" + shell_word(value) + " ";
  return text + shell_command(invocation.words);
}

std::string experiment_text(const ExperimentRule& rule) {
  std::string text = heading_of(rule);
  const auto add = [&](std::string_view title, std::string_view value) {
    if (!value.empty()) text += entry(fmt::format("  {}", title), value, 12);
  };
  add("suspect", rule.suspect);
  add("for", rule.causes.empty() ? "any cause" : rule.causes);
  add("proves", rule.proves);
  if (rule.when) add("when", rule.when->text);
  if (rule.by_hand) add("by hand", rule.by_hand->text);
  const auto example = std::ranges::find_if(rule.examples, [](const ExperimentExample& each) {
    return each.becomes && each.becomes != each.command;
  });
  if (example != rule.examples.end()) {
    add("example", command_text(example->command));
    add("becomes", command_text(example->becomes.value_or(Invocation())));
  }
  return text;
}

Json experiment_rule_json(const ExperimentRule& rule) {
  return {{"id", rule.id},
          {"suspect", rule.suspect},
          {"file", rule.place.file},
          {"line", rule.place.line}};
}

Json rule_json(const Rule& rule) {
  const auto fix_json = [](const Remark& fix) {
    return Json{{"when", fix.when ? Json(fix.when->text) : Json()}, {"text", fix.text.text}};
  };
  const bool harmless = rule.role == Role::harmless;
  return {{"id", rule.id},
          {"cause", harmless ? Json() : Json(rule.cause)},
          {"role", name_of(rule.role)},
          {"confidence", harmless ? Json() : Json(name_of(rule.confidence))},
          {"retry", rule.retry},
          {"events", rule.events},
          {"when", rule.when ? Json(rule.when->text) : Json()},
          {"summary", rule.summary ? Json(rule.summary->text) : Json()},
          {"fixes", list(rule.fixes, fix_json)},
          {"file", rule.place.file},
          {"line", rule.place.line}};
}

}  // namespace

std::string rules_table(const RuleBook& book) {
  constexpr std::size_t id_width = 30;
  std::string text;
  const auto add = [&](std::string_view title, std::string_view meaning, const std::string& cause) {
    text += entry(title, meaning, id_width);
    const std::vector<std::string> ids = rules_of(book, cause);
    if (!ids.empty()) text += entry("", fmt::format("rules: {}", join(ids, ", ")), id_width);
  };
  for (const Cause& cause : book.causes) add(cause.id, cause.meaning, cause.id);
  add("(harmless)", "Messages that look like errors but are harmless.", "");
  std::vector<std::string> experiments;
  experiments.reserve(book.experiments.size());
  for (const auto& experiment : book.experiments) experiments.push_back(experiment->id);
  text +=
      entry("(experiments)",
            fmt::format("What cutriage confirm can try: {}", join(experiments, ", ")), id_width);
  return text;
}

std::string rules_in_full(const RuleBook& book) {
  std::string text;
  for (const Cause& cause : book.causes)
    text += entry("", cause.id + ": " + cause.meaning, 0).substr(1);
  for (const Rule& rule : book.rules) text += (text.empty() ? "" : "\n") + rule_text(book, rule);
  for (const auto& experiment : book.experiments)
    text += (text.empty() ? "" : "\n") + experiment_text(*experiment);
  return text;
}

std::string causes_markdown(const RuleBook& book) {
  std::string text =
      "# Causes\n\nThe output of `cutriage rules list --format markdown`. `cutriage rules show ID` "
      "prints the rules of a\ncause in full.\n\n"
      "| Cause | Meaning | A retry can help | Rules |\n|---|---|---|---|\n";
  for (const Cause& cause : book.causes) {
    const std::vector<std::string> ids = rules_of(book, cause.id);
    const auto retries = std::ranges::count_if(
        book.rules, [&](const Rule& rule) { return rule.cause == cause.id && rule.retry; });
    const bool is_always = std::ranges::all_of(book.rules, [&](const Rule& rule) {
      return rule.cause != cause.id || (rule.retry && !rule.retry_when);
    });
    const char* retry = retries == 0 ? "no" : is_always ? "yes" : "sometimes";
    text += fmt::format("| {} | {} | {} | {} |\n", markdown_text(cause.id),
                        markdown_text(cause.meaning), retry, markdown_text(join(ids, ", ")));
  }
  return text;
}

std::string rules_json(const RuleBook& book) {
  const auto cause_json = [](const Cause& it) {
    return Json{{"id", it.id}, {"meaning", it.meaning}};
  };
  return json_text({{"schema", 1},
                    {"causes", list(book.causes, cause_json)},
                    {"rules", list(book.rules, rule_json)},
                    {"experiments", list(book.experiments, [](const auto& rule) {
                       return experiment_rule_json(*rule);
                     })}});
}

std::string check_text(const CheckResult& result) {
  std::string text;
  for (const std::string& problem : result.problems) text += printable(problem) + "\n";
  return text +
         fmt::format("{} examples run, {} problems\n", result.examples, result.problems.size());
}

std::string check_json(const CheckResult& result) {
  return json_text({{"schema", 1}, {"examples", result.examples}, {"problems", result.problems}});
}

}  // namespace cutriage::analyzer
