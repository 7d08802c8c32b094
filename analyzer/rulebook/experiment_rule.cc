#include "analyzer/rulebook/experiment_rule.h"

#include <fmt/format.h>

#include "analyzer/rulebook/pattern.h"
#include "analyzer/rulebook/yaml_node.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// The text of a pattern. LazyPattern compiles a user's pattern at once, and throws if it is bad.
std::string checked(const YamlNode& node) {
  const LazyPattern pattern(node.snippet());
  return node.text();
}

std::string pattern_at(const YamlNode& node, const char* key) {
  const auto pattern = node.find(key);
  return pattern ? checked(*pattern) : "";
}

Invocation invocation_of(const YamlNode& node) {
  try {
    return parse_invocation(node.text());
  } catch (const std::invalid_argument& error) {
    node.fail(error.what());
  }
}

Change read_change(const YamlNode& node) {
  node.allow_keys({"strip", "rewrite", "append", "wrap", "unset", "set", "drop_preload",
                   "without_injector", "with_nan_probe", "smaller_batch"});
  Change change{.drop_preload = pattern_at(node, "drop_preload"),
                .without_injector = node.flag("without_injector"),
                .with_nan_probe = node.flag("with_nan_probe"),
                .smaller_batch = node.flag("smaller_batch")};
  for (const YamlNode& tool : node.items("strip")) {
    tool.allow_keys({"program", "subcommand", "flags", "variables"});
    change.strip.push_back({checked(tool.at("program")), pattern_at(tool, "subcommand"),
                            pattern_at(tool, "flags"), pattern_at(tool, "variables")});
  }
  for (const YamlNode& each : node.items("rewrite")) {
    each.allow_keys({"words", "with", "of_launcher"});
    change.rewrite.push_back(
        {checked(each.at("words")), each.text_or_empty("with"), each.flag("of_launcher")});
  }
  for (const YamlNode& word : node.items("append")) change.append.push_back(word.text());
  for (const YamlNode& word : node.items("wrap")) change.wrap.push_back(word.text());
  for (const YamlNode& name : node.items("unset")) change.unset.push_back(checked(name));
  for (const auto& [name, value] : node.entries("set")) {
    if (!is_assignment(name + "=") || contains(name, "="))
      value.fail(fmt::format("'{}' is not a valid name for an environment variable", name));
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

ExperimentRule parse_experiment(const YamlNode& node, bool with_examples) {
  node.allow_keys({"id", "suspect", "for", "proves", "when", "change", "by_hand", "fallback",
                   "locates", "ignore_frames", "still_there", "cause", "summary", "examples"});
  ExperimentRule rule{.id = node.at("id").text(),
                      .suspect = node.at("suspect").text(),
                      .causes = pattern_at(node, "for"),
                      .proves = pattern_at(node, "proves"),
                      .when = node.optional_snippet("when"),
                      .by_hand = node.optional_snippet("by_hand"),
                      .fallback = node.flag("fallback"),
                      .locates = node.flag("locates"),
                      .ignore_frames = pattern_at(node, "ignore_frames"),
                      .still_there = node.optional_snippet("still_there"),
                      .cause = node.text_or_empty("cause"),
                      .summary = node.optional_snippet("summary"),
                      .place = node.place()};
  if (const auto change = node.find("change")) rule.change = read_change(*change);
  if (rule.change.has_value() == rule.by_hand.has_value())
    node.fail("an experiment has either a 'change' or 'by_hand'");
  if (const auto examples = node.find("examples"); examples && with_examples)
    rule.examples = read_examples(*examples);
  return rule;
}

}  // namespace cutriage::analyzer
