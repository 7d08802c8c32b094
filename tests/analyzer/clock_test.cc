#include <gmock/gmock.h>

#include "analyzer/logs/shared_clock.h"
#include "lib/recording/store/output_buffer.h"
#include "supervisor/output/burst_log.h"

namespace cutriage::analyzer {
namespace {

using testing::ElementsAre;

// Ten lines of progress in each second from 0 to 10.
TimedLog steady_log() {
  TimedLog log{.progress = 100};
  for (int second = 1; second <= 10; ++second)
    log.marks.push_back({second - 1.0, 1.0 * second, (10U * second) + 1, 10.0 * second});
  return log;
}

std::vector<double> work_around(const Event& event) {
  std::vector<double> work;
  for (const char* field : {"progress", "progress_unplaced", "progress_after"})
    work.push_back(number_of(event, field).value_or(-1));
  return work;
}

TEST(ASharedClock, LeavesTheLastBurstUnplacedSinceItMayHaveBeenBuffered) {
  std::vector logs{steady_log()};
  std::vector<Event> recorded{{.fields = {{"seen_at", 2.5}}, .recorded = true}};
  share_clock(logs, recorded);
  EXPECT_THAT(work_around(recorded.front()), ElementsAre(20, 20, 60));
}

TEST(ASharedClock, PlacesALineOnlyIfItsLogHasTimes) {
  const Event error{.quotes = {{"", "stderr", 1}}};
  std::vector logs{steady_log(), TimedLog{{error}, {{4, 5, 2, 0}}}, TimedLog{{error}}};
  share_clock(logs, {});
  EXPECT_THAT(work_around(logs[1].events.front()), ElementsAre(40, 20, 40));
  EXPECT_THAT(work_around(logs[2].events.front()), ElementsAre(0, 100, 0));
}

TEST(ATimestamp, IsReadOnlyIfItIsADate) {
  EXPECT_EQ(timestamp_of("[2001-09-09 01:46:40,123] step"), 1e9);
  EXPECT_EQ(timestamp_of("2001/09/09T01:46:41Z"), 1e9 + 1);
  EXPECT_FALSE(timestamp_of("2001-19-09 01:46:40"));
  EXPECT_FALSE(timestamp_of("step 2000 of 9000 took 01:46:40"));
}

TEST(ABurstLog, StaysBoundedAndKeepsItsEndExact) {
  supervisor::BurstLog log(0);
  constexpr std::uint64_t size = 100'000;
  for (std::uint64_t time = 1; time <= size; ++time) log.sample(time, time, time);
  const auto bursts = log.in_text(std::string(size, 'x'), size);
  EXPECT_LE(bursts.size(), 1024);
  EXPECT_EQ(bursts.front().after_ns, 0);
  EXPECT_EQ(bursts.back().after_ns, size - 1);
  EXPECT_EQ(bursts.back().end, size);
}

TEST(ABurstLog, FollowsTheTextThatIsLeftOutOrMasked) {
  supervisor::BurstLog log(0);
  constexpr std::uint64_t head = recording::output_head_size;
  for (const std::uint64_t size : {std::uint64_t{10}, 5 * head, (10 * head) - 10})
    log.sample(size, 1, 1);
  std::vector<recording::OutputBurst> bursts = log.in_text(std::string(2 * head, 'x'), 10 * head);
  const auto ends_at = [](std::uint64_t end) {
    return testing::Field(&recording::OutputBurst::end, end);
  };
  EXPECT_THAT(bursts, ElementsAre(ends_at(10), ends_at(head), ends_at((2 * head) - 10)));
  bursts = {{.end = 13}, {.end = 16}};
  supervisor::move_to_masked(bursts, "token=abcdef\nok\n", "token=***\nok\n");
  EXPECT_THAT(bursts, ElementsAre(ends_at(10), ends_at(13)));
}

}  // namespace
}  // namespace cutriage::analyzer
