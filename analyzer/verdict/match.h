// The second stage of a verdict: applies the rules to the events of one run.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "analyzer/rulebook/frame_kinds.h"
#include "analyzer/verdict/finding.h"
#include "analyzer/verdict/sandbox.h"

namespace cutriage::analyzer {

struct MatchOptions {
  bool is_strict = false;  // a built-in rule that fails throws, and does not become a note
  bool only_built_in = false;
};

struct Matches {
  std::vector<Finding> findings;
  std::vector<Finding> explained;  // generic findings on exceptions that another rule explains
  std::map<std::size_t, std::vector<const Rule*>> unmet;  // by event
  std::vector<std::string> notes;
};

class Matcher {
 public:
  // Throws RuleError for a mistake in a user's rule.
  explicit Matcher(const RuleBook& book);

  // Classifies the frames, and takes out the errors that a line only quotes, which it returns.
  std::vector<Event> prepare(Evidence& evidence) const;

  // These leave the evidence in the sandbox, so it must outlive the calls that follow.
  std::vector<EventTraits> traits_of(const Evidence& evidence);
  Matches match(const Evidence& evidence, MatchOptions options = {});

  std::vector<Suspect> suspects(const Finding& finding);

  Sandbox& sandbox() { return sandbox_; }
  [[nodiscard]] const FrameClassifier& frames() const { return frames_; }

 private:
  Diagnosis diagnose(const Rule& rule, const Evidence& evidence, std::size_t event);
  Finding finding_of(const Rule& rule, const Evidence& evidence, std::size_t event);
  EventTraits event_traits(const Place& place);
  FindingTraits finding_traits(const Place& place);
  std::vector<std::string> render(const std::vector<Remark>& remarks);
  template <typename Enum>
  Enum choice(const std::string& name, std::initializer_list<std::string_view> words,
              const Place& place);

  const RuleBook* book_;
  FrameClassifier frames_;
  Sandbox sandbox_;
};

}  // namespace cutriage::analyzer
