#include "analyzer/verdict/hangs/stack_graph.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <string>
#include <vector>

namespace cutriage::analyzer {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class RanksKnownByTheirStacks : public testing::Test {
 protected:
  // Each rank's innermost function. An empty one has no stack, and null has no snapshot.
  void find(const std::vector<const char*>& functions, bool are_numbered = true) {
    LiveStacks job{.occasion = LiveStacks::hang,
                   .rank_count = are_numbered ? static_cast<int>(functions.size()) : 0};
    for (int rank = 0; rank < std::ssize(functions); ++rank) {
      if (functions[rank] == nullptr) continue;
      LiveProcess& process = job.processes.emplace_back();
      process.origin.pid = 100 + rank;
      if (are_numbered) process.origin.rank = rank;
      process.threads.push_back({.stack = *functions[rank] == 0 ? 0 : job.stacks.size()});
      job.stacks.emplace_back().emplace_back().function = functions[rank];
    }
    const Positions positions(job);
    roots = find_stack_roots(positions, job);
    odd.clear();
    for (const Position* each : roots.odd)
      odd.push_back(each->process->origin.pid.value_or(0) - 100);
    chain.clear();
    for (const WaitLink& each : roots.chain) {
      chain.push_back(fmt::format("{} for {} in {}", format_ranks(each.ranks),
                                  format_ranks(each.waits_for), each.operation));
    }
  }

  StackRoots roots;
  std::vector<int> odd;
  std::vector<std::string> chain;
};

TEST_F(RanksKnownByTheirStacks, HaveEveryRootThatWaitsForNobody) {
  find({"MPI_Barrier", "load", "MPI_Recv", "save", "MPI_Barrier", "cudaStreamSynchronize"});
  EXPECT_THAT(odd, ElementsAre(1, 3));
  EXPECT_THAT(chain, ElementsAre("0,4 for 1,3 in MPI_Barrier", "2 for 1,3 in MPI_Recv"));
}

TEST_F(RanksKnownByTheirStacks, HaveRootsEvenIfMostAreRoots) {
  find({"MPI_Barrier", "load", "load", "load"}, false);
  EXPECT_THAT(odd, ElementsAre(1, 2, 3));
  EXPECT_THAT(chain, IsEmpty());
}

TEST_F(RanksKnownByTheirStacks, AreNotBlamedUnseen) {
  find({"MPI_Barrier", "", nullptr, "MPI_Barrier", "MPI_Bcast"});
  EXPECT_THAT(odd, IsEmpty());
  EXPECT_THAT(roots.unseen, ElementsAre(2));
  find({"MPI_Barrier", "", "MPI_Barrier", "MPI_Bcast"});
  EXPECT_THAT(odd, IsEmpty());
}

TEST_F(RanksKnownByTheirStacks, AreOddInEachCollectiveThatFewerHaveEntered) {
  find({"MPI_Bcast", "MPI_Barrier", "MPI_Barrier", "MPI_Reduce"});
  EXPECT_THAT(odd, ElementsAre(0, 3));
  EXPECT_TRUE(roots.wait_too && !roots.is_tie);
  EXPECT_THAT(chain, ElementsAre("1-2 for 0,3 in MPI_Barrier"));
}

TEST_F(RanksKnownByTheirStacks, TieAtTheirLowestRank) {
  find({"MPI_Reduce", "MPI_Barrier"});
  EXPECT_THAT(odd, ElementsAre(0));
  EXPECT_TRUE(roots.is_tie);
  EXPECT_THAT(chain, IsEmpty());
}

TEST_F(RanksKnownByTheirStacks, MayDifferInSendsReceivesAndWaitsForTheGpu) {
  for (const char* other : {"MPI_Recv", "cudaStreamSynchronize", "MPI_Barrier"}) {
    find({"MPI_Barrier", "MPI_Barrier", other});
    EXPECT_THAT(odd, IsEmpty()) << other;
  }
}

}  // namespace
}  // namespace cutriage::analyzer
