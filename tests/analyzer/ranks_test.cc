#include <gmock/gmock.h>

#include <tuple>

#include "analyzer/model/rank_groups.h"
#include "analyzer/recordings/ranks/host_list.h"
#include "supervisor/launch/placement.h"

namespace cutriage {
namespace {

using analyzer::expand_host_list;
using analyzer::format_ranks;
using supervisor::placement_of;
using testing::ElementsAre;
using testing::IsEmpty;

TEST(Ranks, AreWrittenAsRunsAndCutShortWhenScattered) {
  EXPECT_EQ(format_ranks({5, 0, 2, 1, 1, 7, 8}), "0-2,5,7-8");
  EXPECT_EQ(format_ranks({0, 2, 4, 5, 7}, 2), "0,2 and 3 more");
}

TEST(SlurmsHostList, KeepsTheWidthOfItsNumbers) {
  EXPECT_THAT(expand_host_list("gpu[08-10,3],login"),
              ElementsAre("gpu08", "gpu09", "gpu10", "gpu3", "login"));
  EXPECT_THAT(expand_host_list("r[1-2]n[9-10]x"),
              ElementsAre("r1n9x", "r1n10x", "r2n9x", "r2n10x"));
}

TEST(SlurmsHostList, IsEmptyIfMalformedOrAbsurd) {
  for (const char* list : {"", "a[1-", "a[]", "a[3-1]", "a[x]", "a[0-999999]", "a[0-999][0-999]"})
    EXPECT_THAT(expand_host_list(list), IsEmpty()) << list;
}

TEST(Placement, OfANodesLauncherComesFromItsOptions) {
  const auto accelerate = placement_of(
      {},
      {"accelerate", "launch", "--num_machines", "2", "--machine_rank=1", "--main_process_ip", "a"},
      "h");
  EXPECT_EQ(std::tuple(accelerate.job, accelerate.number, accelerate.count),
            std::tuple("accelerate-a", 1, 2));
  const auto elastic = placement_of(
      {}, {"python", "-m", "torch.distributed.run", "--nnodes=1:4", "--rdzv-id", "7"}, "h");
  EXPECT_EQ(std::tuple(elastic.job, elastic.number, elastic.count),
            std::tuple("torchrun-7", -1, 0));
  EXPECT_EQ(placement_of({}, {"/bin/torchrun", "--nnodes", "1"}, "h").job, "");
}

TEST(Placement, CountsKubeflowsPodsAndNotTheirRanks) {
  const auto pod = placement_of({{"RANK", "1"}, {"WORLD_SIZE", "16"}, {"PET_NNODES", "2"}},
                                {"torchrun", "train.py"}, "h");
  EXPECT_EQ(std::tuple(pod.starts_ranks, pod.number, pod.count), std::tuple(true, 1, 2));
}

}  // namespace
}  // namespace cutriage
