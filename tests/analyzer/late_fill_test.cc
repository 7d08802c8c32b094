#include "analyzer/recordings/host/late_fill.h"

#include <gtest/gtest.h>

#include "lib/os/units.h"

namespace cutriage::analyzer {
namespace {

using os::mib;
using recording::layout::MemoryLimit;
using recording::layout::Victim;

// Under a limit of 200 MiB, others hold 10 and the process 116. At 100 ms it allocates 128 more.
// The block has 20 when it is last measured, at 121 ms, and the kill is noticed at 900 ms.
class LateFillTest : public testing::Test {
 protected:
  static constexpr std::uint32_t site = 7;

  static std::uint64_t at(std::uint64_t milliseconds) {
    return os::minute + (milliseconds * os::millisecond);
  }

  static MemoryLimit limit_with(std::uint64_t used) {
    return {MemoryLimit::cgroup_v2, 200 * mib, used * mib, (200 - used) * mib};
  }

  static recording::layout::MemorySample sample(std::uint64_t milliseconds, std::uint64_t job) {
    return {.time_ns = at(milliseconds), .job = job * mib, .limit = limit_with(job + 10)};
  }

  void SetUp() override {
    process.pid = 42;
    process.created_ns = at(0);
    process.heap = {.holders = {{.site = site, .bytes = 116 * mib}, {.site = 3, .bytes = 20 * mib}},
                    .large = {{.time_ns = at(100), .bytes = 128 * mib, .site = site, .live = true}},
                    .gone_ns = at(901),
                    .latest_ns = at(100)};
    measure(121, 20);
    memory.samples = {sample(90, 110), sample(105, 121), sample(120, 136)};
    memory.victims = {{.time_ns = at(900),
                       .held = 136 * mib,
                       .limit = limit_with(146),
                       .pid = 42,
                       .counted_by_cgroup = Victim::yes}};
  }

  void measure(std::uint64_t milliseconds, std::uint64_t touched) {
    block().measured_ns = at(milliseconds);
    block().touched = touched * mib;
    process.heap.holders.front().bytes = (96 + touched) * mib;
  }

  recording::LargeAllocation& block() { return process.heap.large.back(); }
  Victim& victim() { return memory.victims.front(); }

  [[nodiscard]] std::uint64_t gained() const {
    return late_fill_of(process, memory).value_or(LateFill()).bytes / mib;
  }

  recording::Process process;
  recording::JobMemory memory;
};

TEST_F(LateFillTest, TheBlockMayHaveTakenTheHeadroomThatWasLeftWhenItWasMeasured) {
  EXPECT_EQ(gained(), 54);
  EXPECT_EQ(late_fill_of(process, memory).value_or(LateFill()).site, site);
}

TEST_F(LateFillTest, TheSumIsTheSameHoweverLongBeforeTheKillTheBlockWasMeasured) {
  for (std::uint64_t touched = 0; touched <= 74; ++touched) {
    memory.samples = {sample(90, 110), sample(101 + touched, 116 + touched)};
    measure(102 + touched, touched);
    EXPECT_EQ(touched + gained(), 74);
  }
}

TEST_F(LateFillTest, ASampleAfterTheMeasurementHidesNothing) {
  memory.samples.push_back(sample(800, 185));
  victim().limit = limit_with(195);
  EXPECT_EQ(gained(), 54);
}

TEST_F(LateFillTest, WithNoRecentSampleTheHoldersStillFitInTheLimit) {
  measure(100, 0);
  memory.samples = {sample(1, 2)};
  EXPECT_EQ(gained(), 200 - 116);
  memory.samples.clear();
  EXPECT_EQ(gained(), 200 - 116);
}

TEST_F(LateFillTest, ABlockThatWasNeverMeasuredCountsOnlyAsFarAsItFitsInTheLimit) {
  measure(0, 0);
  block().touched.reset();
  process.heap.holders.front().unmeasured = block().bytes;
  memory.samples = {sample(90, 185)};  // what was freed since made room
  EXPECT_EQ(gained(), 200 - 116);
  EXPECT_EQ(late_fill_of(process, memory).value_or(LateFill()).in_place_of, 128 * mib);
}

TEST_F(LateFillTest, ABlockGainsNoMoreThanItsSize) {
  block().bytes = 30 * mib;
  EXPECT_EQ(gained(), 10);
  block().bytes = 20 * mib;
  EXPECT_EQ(gained(), 0);
}

TEST_F(LateFillTest, TheMachinesHeadroomShowsNothingButTheSizeInTheLogDoes) {
  victim().limit.kind = MemoryLimit::machine;
  EXPECT_EQ(gained(), 0);
  victim().named_by_log = Victim::yes;
  victim().held = 150 * mib;
  EXPECT_EQ(gained(), 14);
}

TEST_F(LateFillTest, InACgroupTooTheHoldersFitInTheSizeInTheLog) {
  victim().named_by_log = Victim::yes;
  victim().held = 150 * mib;
  EXPECT_EQ(gained(), 14);
}

TEST_F(LateFillTest, AProcessThatOnlyEndedAlongWithTheVictimGainsNothing) {
  victim().named_by_log = Victim::no;
  EXPECT_EQ(gained(), 0);
  victim().named_by_log = Victim::unknown;
  memory.victims.push_back({.time_ns = at(900), .held = 137 * mib, .pid = 43});
  EXPECT_EQ(gained(), 0);
  memory.victims.pop_back();
  process.exit_code = 1;
  EXPECT_EQ(gained(), 0);
}

TEST_F(LateFillTest, TheImageBeforeAnExecGainsNothing) {
  process.heap.gone_ns = 0;
  EXPECT_EQ(gained(), 0);
}

TEST_F(LateFillTest, AKillThatWasNotTheOomKillersShowsNothing) {
  memory.victims.clear();
  EXPECT_EQ(gained(), 0);
}

TEST_F(LateFillTest, ABlockThatStayedEmptyWhileMemoryGrewGainsNothing) {
  measure(121, 0);
  EXPECT_EQ(gained(), 0);
}

TEST_F(LateFillTest, ABlockThatWasLeftHalfFullGainsNothing) {
  memory.samples.push_back(sample(1200, 136));
  process.heap.gone_ns = victim().time_ns = at(1300);
  EXPECT_EQ(gained(), 0);
}

TEST_F(LateFillTest, ALaterAllocationMayHaveTakenTheMemory) {
  process.heap.latest_ns = at(130);
  EXPECT_EQ(gained(), 0);
}

TEST_F(LateFillTest, OfTwoNewEmptyBlocksNeitherIsChosenButAnOldOneIsNoRival) {
  auto& large = process.heap.large;
  large.insert(large.begin(), {.time_ns = at(99), .bytes = 64 * mib, .live = true, .touched = 0});
  EXPECT_EQ(gained(), 0);
  large.front().time_ns = at(10);
  EXPECT_EQ(gained(), 54);
}

}  // namespace
}  // namespace cutriage::analyzer
