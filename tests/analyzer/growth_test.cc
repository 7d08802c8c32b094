#include "analyzer/recordings/host/growth.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace cutriage::analyzer {
namespace {

constexpr std::uint64_t mib = std::uint64_t{1} << 20U;
constexpr std::uint64_t second = 1'000'000'000;

// Under a limit of 1000 MiB, a site gains 10 MiB a second up to `most`, and stays there.
Fields growth_up_to(std::uint64_t most, std::uint64_t seconds) {
  History held;
  History headroom;
  for (std::uint64_t time = 1; time <= seconds; ++time) {
    held.push_back({time * second, std::min(10 * time, most) * mib});
    headroom.push_back({time * second, (1000 * mib) - held.back().bytes});
  }
  Fields fields;
  describe_growth(held, second, headroom, fields);
  return fields;
}

TEST(Growth, IsSteadyHoweverLongTheJobThenThrashes) {
  for (const std::uint64_t seconds : {100, 400, 5000}) {
    Fields fields = growth_up_to(995, seconds);
    EXPECT_EQ(fields["trend"], Value(1.0)) << seconds;
    EXPECT_NEAR(std::get<double>(fields["growth"]) / std::get<double>(fields["seconds"]),
                10.0 * mib, 0.1 * mib);
  }
}

TEST(Growth, HasLevelledOffWhereTheJobLivesOnWithRoomToWork) {
  EXPECT_EQ(growth_up_to(900, 5000)["late_growth"], Value(0.0));
}

TEST(Growth, IsSeenWholeWhereTheJobWorksOnWithLittleRoom) {
  for (const std::uint64_t room : {100, 130, 140, 200}) {
    History held;
    History headroom{{1, 16'000 * mib}};
    for (std::uint64_t time = 1; time <= room; ++time) {
      held.push_back({time * second, time * mib});
      headroom.push_back({time * second, (room - time) * mib});
    }
    Fields fields;
    describe_growth(held, second, headroom, fields);
    EXPECT_GT(std::get<double>(fields["growth"]), 0.8 * static_cast<double>(room * mib)) << room;
  }
}

TEST(Growth, IsSeenWholeAfterAnEarlySpikeOfSomethingElse) {
  History held;
  History headroom;
  for (std::uint64_t time = 1; time <= 100; ++time) {
    held.push_back({time * second, time * mib});
    headroom.push_back({time * second, (time == 25 ? 100 : 1000 - time) * mib});
  }
  Fields fields;
  describe_growth(held, second, headroom, fields);
  EXPECT_EQ(fields["seconds"], Value(99.0));
}

TEST(Growth, IsNotCutShortByADipThatTheJobRecoveredFrom) {
  const History headroom{{1, 1000 * mib}, {2, mib}, {3, 500 * mib}, {4, 2 * mib}, {5, mib}};
  EXPECT_EQ(end_of_work(headroom, 6), 4);
  EXPECT_EQ(end_of_work(headroom, 3), 3);
}

}  // namespace
}  // namespace cutriage::analyzer
