// An entry under `experiments` in a rule file. docs/reference/confirm.md describes its keys.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/edit/change.h"
#include "analyzer/rulebook/rule_book.h"

namespace cutriage::analyzer {

struct ExperimentExample {
  Place place;
  Invocation command;
  std::string cause;
  std::string log;
  std::optional<Invocation> becomes;  // none if the experiment must not apply
};

struct ExperimentRule {
  std::string id;
  std::string suspect;
  // Patterns for the ids of causes. An empty `causes` stands for all.
  std::string causes;
  std::string proves;
  std::optional<Snippet> when;
  // The values of `set` and the `with` of `rewrite` are templates.
  std::optional<Change> change;
  std::optional<Snippet> by_hand;      // how to test the suspect, where there is no change
  bool fallback = false;               // only if the suspect's other experiments decide nothing
  bool locates = false;                // the run is meant to fail, and to show where
  std::string ignore_frames;           // a pattern for "kind function module"
  std::optional<Snippet> still_there;  // whether the suspect outlasted the change
  // The diagnosis to report if the experiment confirms its suspect.
  std::string cause;
  std::optional<Snippet> summary;
  std::vector<ExperimentExample> examples;
  Place place;
};

class YamlNode;

// Throws RuleError.
ExperimentRule parse_experiment(const YamlNode& node, bool with_examples);

}  // namespace cutriage::analyzer
