// Applies the rules to evidence.
#pragma once

#include <cstddef>
#include <vector>

#include "analyzer/model/report.h"
#include "analyzer/rulebook/frame_kinds.h"
#include "analyzer/verdict/sandbox.h"

namespace cutriage::analyzer {

// Where a finding leaves its rank among the others: see `standing` in docs/rules.md.
enum class Standing : std::uint8_t { own, waiting, saw_peer_go, told_to_stop, silent };

// The first rule that fits an event.
struct Finding {
  const Rule* rule;
  std::size_t event;
  Diagnosis diagnosis;
  Role role = rule->role;  // until its rank turns out to be a bystander
  int precedence = 0;      // among those of its role; the lowest comes first
  Standing standing = Standing::own;
  std::string story;  // the rule's own words for what became of the rank
};

class Judge {
 public:
  // Throws RuleError for a mistake in a user's rule.
  explicit Judge(const RuleBook& book);

  // Classifies the frames of `evidence`, which must outlive the findings. A built-in rule that
  // fails becomes a note, unless `strict`: the other rules may still explain the job.
  std::vector<Finding> find(Evidence& evidence, bool strict = false);

  Report report(Evidence evidence);

  Sandbox& sandbox() { return sandbox_; }
  [[nodiscard]] const RuleBook& book() const { return *book_; }

 private:
  Diagnosis explain(const Rule& rule, const Evidence& evidence, std::size_t event);
  Finding finding_of(const Rule& rule, const Evidence& evidence, std::size_t event);
  std::vector<std::string> render(const std::vector<Remark>& remarks);
  std::vector<Suspect> suspects(const Finding& finding);
  std::string signature(const Finding& verdict, const std::vector<Finding>& findings,
                        Evidence& evidence);

  const RuleBook* book_;
  FrameClassifier frames_;
  Sandbox sandbox_;
  bool without_users_rules_ = false;
};

}  // namespace cutriage::analyzer
