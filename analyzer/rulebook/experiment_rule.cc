#include "analyzer/rulebook/experiment_rule.h"

#include <algorithm>

#include "analyzer/rulebook/pattern.h"
#include "analyzer/rulebook/yaml_node.h"

namespace cutriage::analyzer {
namespace {

// A user's pattern is compiled at once, to show its mistakes.
std::string checked(const YamlNode& node) {
  const LazyPattern pattern(node.snippet());
  return node.text();
}

std::string pattern_at(const YamlNode& node, const char* key) {
  const auto pattern = node.find(key);
  return pattern ? checked(*pattern) : "";
}

bool flag_at(const YamlNode& node, const char* key) {
  const auto flag = node.find(key);
  return flag && flag->choice({"false", "true"}) == 1;
}

Invocation invocation_of(const YamlNode& node) {
  try {
    return parse_invocation(node.text());
  } catch (const std::invalid_argument& error) {
    node.fail(error.what());
  }
}

Change read_change(const YamlNode& node) {
  node.allow_keys(
      {"strip", "rewrite", "append", "wrap", "unset", "set", "drop_preload", "without_injector"});
  Change change{.drop_preload = pattern_at(node, "drop_preload"),
                .without_injector = flag_at(node, "without_injector")};
  for (const YamlNode& tool : node.items("strip")) {
    tool.allow_keys({"program", "subcommand", "flags"});
    change.strip.push_back(
        {checked(tool.at("program")), pattern_at(tool, "subcommand"), pattern_at(tool, "flags")});
  }
  for (const YamlNode& each : node.items("rewrite")) {
    each.allow_keys({"words", "with", "of_launcher"});
    change.rewrite.push_back(
        {checked(each.at("words")), each.text_or_empty("with"), flag_at(each, "of_launcher")});
  }
  for (const YamlNode& word : node.items("append")) change.append.push_back(word.text());
  for (const YamlNode& word : node.items("wrap")) change.wrap.push_back(word.text());
  for (const YamlNode& name : node.items("unset")) change.unset.push_back(checked(name));
  for (const auto& [name, value] : node.entries("set")) {
    if (!is_assignment(name + "=") || name.find('=') != std::string::npos)
      value.fail("'" + name + "' is no name of a variable");
    change.set.emplace_back(name, value.text());
  }
  return change;
}

std::vector<ExperimentExample> read_examples(const YamlNode& node) {
  node.allow_keys({"match", "no_match"});
  std::vector<ExperimentExample> examples;
  for (const bool matches : {true, false}) {
    for (const YamlNode& item : node.items(matches ? "match" : "no_match")) {
      item.allow_keys({"command", "cause", "log", "becomes"});
      ExperimentExample& example = examples.emplace_back(item.place());
      example.command = invocation_of(item.at("command"));
      example.cause = item.text_or_empty("cause");
      example.log = item.text_or_empty("log");
      if (matches)
        example.becomes = invocation_of(item.find("becomes").value_or(item.at("command")));
    }
  }
  return examples;
}

}  // namespace

void read_experiment(const YamlNode& node, RuleBook& book) {
  node.allow_keys({"id", "suspect", "for", "proves", "when", "change", "by_hand", "fallback",
                   "locates", "ignore_frames", "still_there", "cause", "summary", "examples"});
  ExperimentRule rule{.id = node.at("id").text(),
                      .suspect = node.at("suspect").text(),
                      .causes = pattern_at(node, "for"),
                      .proves = pattern_at(node, "proves"),
                      .when = node.optional_snippet("when"),
                      .by_hand = node.optional_snippet("by_hand"),
                      .fallback = flag_at(node, "fallback"),
                      .locates = flag_at(node, "locates"),
                      .ignore_frames = pattern_at(node, "ignore_frames"),
                      .still_there = node.optional_snippet("still_there"),
                      .cause = node.text_or_empty("cause"),
                      .summary = node.optional_snippet("summary"),
                      .place = node.place()};
  if (const auto change = node.find("change")) rule.change = read_change(*change);
  if (rule.change.has_value() == rule.by_hand.has_value())
    node.fail("an experiment has either a 'change' or 'by_hand'");
  if (!rule.cause.empty() &&
      std::ranges::find(book.causes, rule.cause, &Cause::id) == book.causes.end())
    node.at("cause").fail("no cause '" + rule.cause + "' is declared under 'causes'");
  if (const auto examples = node.find("examples")) rule.examples = read_examples(*examples);

  for (const auto& earlier : book.experiments) {
    if (earlier->id != rule.id) continue;
    if (earlier->place.built_in != rule.place.built_in) return;  // the user's replaces this one
    node.fail("the id '" + rule.id + "' is already used at " + earlier->place.file + ":" +
              std::to_string(earlier->place.line));
  }
  book.experiments.push_back(std::make_shared<const ExperimentRule>(std::move(rule)));
}

}  // namespace cutriage::analyzer
