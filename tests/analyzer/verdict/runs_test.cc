#include "analyzer/verdict/runs.h"

#include <gmock/gmock.h>

namespace cutriage::analyzer {
namespace {

using testing::ElementsAre;

constexpr EventTraits plain{};
constexpr EventTraits start{.starts_run = true};
constexpr EventTraits raised{.ending = Ending::main, .grace = 5};
constexpr EventTraits shell_report{.ending = Ending::shell, .grace = 20};
constexpr EventTraits lost_peer{.reacts = true};
constexpr EventTraits launcher_report{.ending = Ending::launcher, .reacts = true, .grace = 20};

// Each event of one log, with the work that follows it.
std::vector<std::size_t> split(const std::vector<std::pair<EventTraits, double>>& lines,
                               bool has_succeeded = false) {
  std::vector<Event> events;
  std::vector<EventTraits> traits;
  for (const auto& [own, work] : lines) {
    const std::size_t line = events.size() + 1;
    events.push_back(
        {.fields = {{"progress_after", work}}, .quotes = {{std::to_string(line), "log", line}}});
    traits.push_back(own);
  }
  return runs_after(events, traits, has_succeeded);
}

TEST(ARun, EndsWhenWorkFollowsItsEnding) {
  EXPECT_THAT(split({{raised, 30}, {plain, 1}, {raised, 0}}), ElementsAre(1, 0, 0));
  EXPECT_THAT(split({{raised, 30}}), ElementsAre(1));
  EXPECT_THAT(split({{raised, 2}}), ElementsAre(0));
}

TEST(ARun, EndsAtAStartOnlyIfSomethingComesOfIt) {
  EXPECT_THAT(split({{raised, 4}, {start, 4}}), ElementsAre(1, 0));
  EXPECT_THAT(split({{raised, 0}, {start, 0}}), ElementsAre(0, 0));
  EXPECT_THAT(split({{plain, 9}, {start, 9}}), ElementsAre(0, 0));
}

TEST(ARun, HasOneMainProgramAndOneReportOfItsShell) {
  EXPECT_THAT(split({{raised, 0}, {plain, 0}, {raised, 0}}), ElementsAre(1, 0, 0));
  EXPECT_THAT(split({{raised, 0}, {shell_report, 0}, {shell_report, 0}}), ElementsAre(1, 1, 0));
}

TEST(ARun, GoesOnWhileOtherRanksAnswerItsFailure) {
  EXPECT_THAT(split({{raised, 200}, {start, 200}, {lost_peer, 0}}), ElementsAre(0, 0, 0));
  EXPECT_THAT(split({{raised, 0}, {raised, 0}, {launcher_report, 0}}), ElementsAre(0, 0, 0));
  EXPECT_THAT(split({{raised, 9000}, {lost_peer, 0}}), ElementsAre(1, 0));
}

TEST(ARun, ThatItsLauncherHasGivenUpIsNotReopenedByTheNextRunsRanks) {
  EXPECT_THAT(split({{launcher_report, 0}, {start, 0}, {raised, 0}, {launcher_report, 0}}),
              ElementsAre(1, 0, 0, 0));
}

TEST(ARun, ThatFailedIsNotTheLastOfAJobThatSucceeded) {
  EXPECT_THAT(split({{raised, 0}}, true), ElementsAre(1));
}

}  // namespace
}  // namespace cutriage::analyzer
