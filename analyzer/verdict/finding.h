// What the stages of a verdict hand to each other. rules/chain.yaml says what each trait means.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "analyzer/model/report.h"
#include "analyzer/rulebook/rule_book.h"

namespace cutriage::analyzer {

enum class Ending : std::uint8_t { none, process, main, shell, launcher, success };

// An event's part in the course of a run.
struct EventTraits {
  Ending ending = Ending::none;
  bool starts_run = false;
  bool reacts = false;
  double grace = 0;
};

// What a finding says about its rank's part in the failure: see `standing` in
// docs/reference/rules.md.
enum class Standing : std::uint8_t { own, waiting, saw_peer_go, told_to_stop, silent };

struct FindingTraits {
  double work_after = 0;
  bool got_past = false;
  bool was_caught = false;
  bool is_hearsay = false;
  bool is_self_contained = false;
  bool lasts = false;
  bool is_independent = false;
  bool shows_stacks = false;
  Confidence cap = Confidence::certain;
  std::string alarm;
};

// The first rule that fits an event.
struct Finding {
  const Rule* rule;
  std::size_t event;
  Diagnosis diagnosis;
  Role role = rule->role;  // until its rank turns out to be a bystander
  int precedence = 0;      // among those of its role; the lowest comes first
  Standing standing = Standing::own;
  std::string story;  // the rule's own words for what became of the rank
  EventTraits of_event;
  FindingTraits traits;
};

}  // namespace cutriage::analyzer
