// Made-up samples, a second apart, go through the watch on busy threads.

#include "supervisor/hang/spin_watch.h"

#include <gmock/gmock.h>

#include <chrono>
#include <string>

namespace cutriage::supervisor::hang {
namespace {

using namespace std::chrono_literals;

class BusyJob : public testing::Test {
 protected:
  // A "+" for each sample that shows progress, and a "." for each other.
  std::string next(int samples) {
    std::string marks;
    for (int i = 0; i < samples; ++i)
      marks += watch.shows_progress(activity, now += 1s) ? '+' : '.';
    return marks;
  }

  os::Clock::time_point now = os::Clock::time_point() + 1h;
  Activity activity{.busy = {{10, {11}}}};
  Sighting sighting;
  int looks = 0;
  SpinWatch watch{3s, [this](const BusyThreads& /*threads*/) {
                    ++looks;
                    return sighting;
                  }};
};

TEST_F(BusyJob, AWorkerGetsFewLooksAndAKnownWaitIsNoProgressFromItsSecondLook) {
  sighting.has_worker = true;
  EXPECT_EQ(next(7), "+++++++");
  EXPECT_EQ(looks, 3);
  sighting.has_worker = false;
  EXPECT_EQ(next(6), "+++...");
  EXPECT_THAT(watch.unseen(), testing::IsEmpty());
}

TEST_F(BusyJob, AnUnseenThreadThatStaysInOnePlaceIsNoProgressButIsRemembered) {
  sighting = without_looking_at(activity.busy);
  EXPECT_EQ(next(3), "+..");
  EXPECT_THAT(watch.unseen(), testing::ElementsAre(testing::Key(testing::Pair(10, 11))));
}

TEST_F(BusyJob, AnUnseenThreadShowsProgressWhenItMovesGrowsOrStops) {
  sighting = without_looking_at(activity.busy);
  next(2);
  sighting.unseen.begin()->second = "another line";
  EXPECT_EQ(next(2), "+.");
  activity.has_grown = true;
  EXPECT_EQ(next(8), "++++++++");
  activity.has_grown = false;
  EXPECT_THAT(next(5), testing::EndsWith("."));
  activity.busy.clear();
  EXPECT_EQ(next(2), "+.");
  EXPECT_THAT(watch.unseen(), testing::IsEmpty());
}

TEST_F(BusyJob, TheQuietTimeOfAKnownWaitBeginsAfterTheLastUnseenSample) {
  sighting = without_looking_at(activity.busy);
  next(3);
  sighting = {};
  EXPECT_EQ(next(2), "+.");
  activity.has_grown = true;
  EXPECT_EQ(next(2), "..");
}

}  // namespace
}  // namespace cutriage::supervisor::hang
