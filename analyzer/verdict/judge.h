// Applies the rules to evidence.
#pragma once

#include <cstddef>
#include <vector>

#include "analyzer/model/report.h"
#include "analyzer/rulebook/frame_kinds.h"
#include "analyzer/verdict/sandbox.h"

namespace cutriage::analyzer {

// What a finding says about its rank's part in the failure: see `standing` in
// docs/reference/rules.md.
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
  enum class Rules : std::uint8_t { all, built_in };

  // Throws RuleError for a mistake in a user's rule.
  explicit Judge(const RuleBook& book);

  // Classifies the frames of `evidence`, which must outlive the findings. A built-in rule that
  // fails becomes a note, unless `strict`: the other rules may still explain the job.
  std::vector<Finding> find(Evidence& evidence, bool strict = false, Rules rules = Rules::all);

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
};

}  // namespace cutriage::analyzer
