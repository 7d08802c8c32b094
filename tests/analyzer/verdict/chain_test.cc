#include "analyzer/verdict/chain.h"

#include <gmock/gmock.h>

#include <deque>

#include "analyzer/verdict/first_cause.h"

namespace cutriage::analyzer {
namespace {

using testing::ElementsAre;

class AChain : public testing::Test {
 protected:
  // Adds the next line of a log, which `work` follows.
  Finding& add(Role role, double work, const std::string& cause = "app.error") {
    const std::size_t index = run.events.size();
    run.events.push_back({.fields = {{"progress_after", work}},
                          .quotes = {{cause + std::to_string(index), "log", index + 1}}});
    rules_.push_back({.role = role});
    return findings.emplace_back(Finding{.rule = &rules_.back(),
                                         .event = index,
                                         .diagnosis = {.cause = cause,
                                                       .confidence = Confidence::certain,
                                                       .evidence = run.events.back().quotes},
                                         .of_event = {.grace = 5},
                                         .traits = {.work_after = work}});
  }
  [[nodiscard]] std::vector<Link> links() const { return link_findings(findings, run); }

  Evidence run;
  std::vector<Finding> findings;

 private:
  std::deque<Rule> rules_;
};

TEST_F(AChain, BreaksAtRealWork) {
  add(Role::root, 10);
  add(Role::root, 1);
  add(Role::symptom, 0);
  EXPECT_THAT(links(), ElementsAre(Link::outlived, Link::adjoining, Link::last));
}

TEST_F(AChain, ReachesFurtherForAStickyErrorUnlessTheEndingNeedsNoCause) {
  add(Role::primary, 40);
  add(Role::root, 0);
  EXPECT_EQ(links().front(), Link::adjoining);
  findings.back().traits.is_self_contained = true;
  EXPECT_EQ(links().front(), Link::outlived);
}

TEST_F(AChain, FollowsALaunchersReportToTheRankThatItNames) {
  add(Role::root, 9000).of_event.ending = Ending::main;
  add(Role::follow_on, 0).of_event = {.ending = Ending::launcher, .reacts = true, .grace = 20};
  EXPECT_EQ(links().front(), Link::outlived);
  for (Event& event : run.events) event.origin.rank = 3;
  EXPECT_EQ(links().front(), Link::same_process);
}

TEST_F(AChain, DoesNotLinkACaughtErrorAcrossWorkWhosePlaceIsUnknown) {
  add(Role::root, 0).traits.was_caught = true;
  add(Role::root, 0).traits.is_self_contained = true;
  EXPECT_EQ(links().front(), Link::adjoining);
  run.events.front().fields["progress_unplaced"] = 100.0;
  EXPECT_EQ(links().front(), Link::unconnected);
}

TEST_F(AChain, HoldsALastingStateOnlyIfNothingElseFailed) {
  add(Role::root, 900).traits.lasts = true;
  EXPECT_EQ(links().front(), Link::lasting);
  add(Role::root, 0);
  EXPECT_EQ(links().front(), Link::outlived);
}

TEST_F(AChain, HoldsOnlyWhatFailOnEndedTheJobFor) {
  add(Role::symptom, 900).traits.alarm = "nan";
  add(Role::root, 0);
  run.events.push_back({.kind = "job", .fields = {{"failed_on", std::string("nan")}}});
  EXPECT_THAT(links(), ElementsAre(Link::asked_for, Link::outlived));
}

TEST_F(AChain, GivesACauseTheConfidenceOfItsBestWitness) {
  add(Role::root, 0, "hardware.ecc").traits.cap = Confidence::likely;
  EXPECT_EQ(first_causes(findings, run).at(0).diagnosis.confidence, Confidence::likely);
  add(Role::root, 0, "hardware.ecc");
  EXPECT_EQ(first_causes(findings, run).at(0).diagnosis.confidence, Confidence::certain);
}

TEST_F(AChain, PoolsNoEvidenceOfTwoProcessesOrTwoGpus) {
  for (int i = 0; i < 4; ++i) add(Role::root, 0, "gpu-oom");
  run.events[0].origin.rank = 0;
  run.events[0].fields["device"] = 0.0;
  run.events[1].origin.rank = 1;
  run.events[2].fields["device"] = 1.0;
  EXPECT_THAT(first_causes(findings, run).at(0).diagnosis.evidence,
              ElementsAre(run.events[0].quotes[0], run.events[3].quotes[0]));
}

}  // namespace
}  // namespace cutriage::analyzer
