#include <gmock/gmock.h>

#include <numeric>

#include "analyzer/verdict/hangs/holdup_events.h"

namespace cutriage::analyzer {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class AHungJob : public testing::Test {
 protected:
  std::uint32_t add_group(std::vector<int> members) {
    const auto index = static_cast<std::uint32_t>(job.groups.size());
    const std::string name = "process group " + std::to_string(index + 1);
    for (const int rank : members) {
      job.dumps[rank].logs[index] = {.source = CollectiveLog::flight_recorder,
                                     .communicator = name,
                                     .origin = {.rank = rank},
                                     .completed = 0};
    }
    job.groups.push_back({name, "", std::move(members)});
    return index;
  }

  void enqueue(int rank, std::uint32_t group, const char* operation = "all_reduce") {
    FlightRecord& record = job.dumps[rank];
    record.queue.push_back({.group = group,
                            .number = ++record.logs[group].entered,
                            .record = std::ssize(record.queue),
                            .entry = {job.add_call({operation})}});
  }

  // The operation at that place of the rank's queue finishes, ahead of any before it.
  void finish(int rank, std::ptrdiff_t place) {
    FlightRecord& record = job.dumps[rank];
    const auto own = record.queue.begin() + place;
    record.logs[own->group].completed = own->number;
    for (auto each = record.queue.begin(); each != own; ++each) each->was_overtaken = true;
    record.queue.erase(own);
  }

  // As the injector records it: with the time of the last collective, and with no completions.
  void record(int rank, const std::string& name, std::uint64_t entered, std::uint64_t last_ns) {
    job.logs.push_back(
        {.communicator = name, .origin = {.rank = rank}, .entered = entered, .last_ns = last_ns});
  }

  WaitsCompared compare() { return compare_waits(job, Positions(job), true, {}); }

  LiveStacks job;
};

TEST_F(AHungJob, HasItsRootAtTheEndOfALongChain) {
  constexpr int count = 2048;
  for (int rank = 1; rank < count; ++rank) enqueue(rank, add_group({rank - 1, rank}));
  const WaitsCompared result = compare();
  EXPECT_THAT(result.odd, ElementsAre(0));
  ASSERT_EQ(result.chain.size(), count - 1);
  EXPECT_THAT(result.chain.back().waits_for, ElementsAre(count - 2));
}

TEST_F(AHungJob, HasOneLinkForALargeCollective) {
  std::vector<int> all(16'384);
  std::iota(all.begin(), all.end(), 0);
  const std::uint32_t world = add_group(all);
  for (const int rank : all) {
    if (rank != 5 && rank != 9000) enqueue(rank, world);
  }
  const WaitsCompared result = compare();
  EXPECT_THAT(result.odd, ElementsAre(5, 9000));
  ASSERT_EQ(result.chain.size(), 1);
  EXPECT_EQ(result.chain.front().ranks.size(), all.size() - 2);
}

TEST_F(AHungJob, BlamesTheFewerOfRanksThatQueuedInAnotherOrder) {
  const std::uint32_t first = add_group({0, 1, 2});
  const std::uint32_t second = add_group({0, 1, 2});
  for (const int rank : {0, 1, 2}) {
    enqueue(rank, rank == 1 ? second : first);
    enqueue(rank, rank == 1 ? first : second);
  }
  EXPECT_THAT(compare().odd, ElementsAre(1));
}

TEST_F(AHungJob, HasOnlySuspectsWhereAllEnteredTheCollective) {
  const std::uint32_t pair = add_group({0, 1});
  const std::uint32_t all = add_group({0, 1, 2, 3});
  for (const int rank : {0, 1}) enqueue(rank, pair);
  for (const int rank : {0, 1, 2, 3}) enqueue(rank, all);
  const WaitsCompared result = compare();
  EXPECT_THAT(result.odd, IsEmpty());
  EXPECT_THAT(result.suspects, ElementsAre(0, 1));
}

TEST_F(AHungJob, BlamesTheRankThatAloneNeverGotPastAnAsynchronousCollective) {
  const std::uint32_t data = add_group({0, 1});
  const std::uint32_t tensor = add_group({1, 2});
  for (const int rank : {0, 1}) enqueue(rank, data);
  for (const int rank : {1, 2}) enqueue(rank, tensor);
  job.dumps[0].queue.front().was_overtaken = true;
  EXPECT_THAT(compare().odd, ElementsAre(1));
  job.dumps[1].queue.front().was_overtaken = true;
  EXPECT_THAT(compare().odd, IsEmpty());
}

// Four ranks queue three all_to_all collectives, and each finishes some of them.
class AJobWithLaggingRanks : public AHungJob {
 protected:
  WaitsCompared with_finished(const std::vector<int>& counts) {
    const std::uint32_t experts = add_group({0, 1, 2, 3});
    for (int rank = 0; rank < 4; ++rank) {
      for (int i = 0; i < 3; ++i) enqueue(rank, experts, "all_to_all");
      for (int i = 0; i < counts[rank]; ++i) finish(rank, 0);
    }
    return compare();
  }
};

TEST_F(AJobWithLaggingRanks, BlamesAllThatLagByTwo) {
  EXPECT_THAT(with_finished({2, 2, 0, 0}).odd, ElementsAre(2, 3));
}

TEST_F(AJobWithLaggingRanks, OnlySuspectsOneThatMayWaitForARankThatDiedInside) {
  const WaitsCompared result = with_finished({2, 2, 1, 0});
  EXPECT_THAT(result.odd, ElementsAre(3));
  EXPECT_THAT(result.suspects, ElementsAre(2));
}

// Rank 6 never enters the first collective. Behind it, the others queue one in pairs, and one more
// with rank 6.
class AJobWithAnOpenCollective : public AHungJob {
 protected:
  AJobWithAnOpenCollective() {
    const std::uint32_t data = add_group({0, 1, 2, 3, 4, 5, 6});
    for (int rank = 0; rank < 6; ++rank) enqueue(rank, data);
    for (const int first : {0, 2, 4}) {
      const std::uint32_t pair = add_group({first, first + 1});
      for (const int rank : {first, first + 1}) enqueue(rank, pair);
    }
    for (int rank = 0; rank < 6; ++rank) enqueue(rank, data);
  }
};

TEST_F(AJobWithAnOpenCollective, HasNoSuspectsWhileThatMayHoldUpEverybody) {
  const WaitsCompared result = compare();
  EXPECT_THAT(result.odd, ElementsAre(6));
  EXPECT_THAT(result.suspects, IsEmpty());
}

TEST_F(AJobWithAnOpenCollective, SuspectsThePairThatDidNotGetPastItAsOthersDid) {
  for (const int rank : {0, 1, 2, 3}) finish(rank, 1);
  const WaitsCompared result = compare();
  EXPECT_THAT(result.odd, ElementsAre(6));
  EXPECT_THAT(result.suspects, ElementsAre(4, 5));
}

TEST_F(AJobWithAnOpenCollective, BlamesTheOneOfThatPairWhoseGpuDidNotStartTheNext) {
  for (int rank = 0; rank < 6; ++rank) job.dumps[rank].queue.front().has_started = true;
  for (const int rank : {0, 1, 2, 3}) finish(rank, 1);
  job.dumps[4].queue[1].has_started = true;
  const WaitsCompared result = compare();
  EXPECT_THAT(result.odd, ElementsAre(5, 6));
  EXPECT_THAT(result.suspects, IsEmpty());
}

// Rank 7 enters nothing, and the others queue three collectives behind it.
class AJobWithAShortQueue : public AHungJob {
 protected:
  WaitsCompared with_short(int short_rank) {
    const std::uint32_t all = add_group({0, 1, 2, 3, 4, 5, 6, 7});
    for (int rank = 0; rank < 7; ++rank) {
      for (int i = rank == short_rank ? 1 : 3; i > 0; --i) enqueue(rank, all);
    }
    return compare();
  }
};

TEST_F(AJobWithAShortQueue, BlamesThatRankToo) {
  EXPECT_THAT(with_short(2).odd, ElementsAre(2, 7));
}

TEST_F(AJobWithAShortQueue, OnlySuspectsTheFirstRankWhichMayLog) {
  const WaitsCompared result = with_short(0);
  EXPECT_THAT(result.odd, ElementsAre(7));
  EXPECT_THAT(result.suspects, ElementsAre(0));
}

// From PyTorch 2.15 the rank that stayed away writes no dump, so only the injector shows it.
class AJobWithDumpsAndRecordings : public AHungJob {
 protected:
  AJobWithDumpsAndRecordings() {
    record(0, "a", 2, 20);
    record(1, "a", 1, 10);
  }

  void dump_group(const std::string& description, int entered) {
    const std::uint32_t group = add_group({0, 1});
    job.groups[group].description = description;
    job.dumps.erase(1);
    job.dumps[0].logs[group].entered = entered - 1;
    job.dumps[0].logs[group].completed = entered - 1;
    enqueue(0, group);
  }
};

TEST_F(AJobWithDumpsAndRecordings, CallsACommunicatorByTheNameOfItsGroup) {
  dump_group("experts", 1);
  dump_group("data", 2);
  EXPECT_EQ(compare().stories.at(1), "never entered collective number 2 of data");
}

TEST_F(AJobWithDumpsAndRecordings, GivesNoNameWhereTwoGroupsFit) {
  dump_group("experts", 2);
  dump_group("data", 2);
  EXPECT_EQ(compare().stories.at(1), "never entered collective number 2");
}

// Rank 2 has entered all that rank 1 has, but that is queued behind rank 1's wait for rank 0.
TEST_F(AHungJob, DoesNotBlameARankWhoseLastCollectiveIsHeldUp) {
  record(0, "a", 1, 10);
  record(1, "a", 2, 20);
  record(1, "b", 2, 21);
  record(2, "b", 2, 21);
  record(2, "c", 1, 11);
  record(3, "c", 2, 22);
  EXPECT_THAT(compare().odd, ElementsAre(0));
}

}  // namespace
}  // namespace cutriage::analyzer
