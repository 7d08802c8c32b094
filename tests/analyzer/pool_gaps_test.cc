#include "analyzer/recordings/cuda/pool_gaps.h"

#include <gtest/gtest.h>

namespace cutriage::analyzer {
namespace {

constexpr double mebibyte = 1 << 20;

TEST(PoolGaps, BlocksStopGrowingWhereASegmentWouldHoldOneFewer) {
  // 200 blocks of 7.5 MiB would fit, but they take 10 each. Three of 6.67 share a segment.
  const StepNeed need{4000 * mebibyte, 20 * mebibyte, {{20 * mebibyte, 4000 * mebibyte}}};
  EXPECT_NEAR(share_that_fits(need, 1750 * mebibyte), 1.0 / 3, 1e-6);
  EXPECT_NEAR(share_that_fits({need.bytes, need.largest_block}, 1750 * mebibyte), 0.38, 0.001);
}

TEST(PoolGaps, SmallerTensorsFillTheEndsOfSegments) {
  const StepNeed need{4000 * mebibyte, 20 * mebibyte,
                      std::vector<ModuleBlocks>(160, {20 * mebibyte, 25 * mebibyte})};
  EXPECT_NEAR(share_that_fits(need, 1750 * mebibyte), 0.38, 0.001);
}

TEST(PoolGaps, TheLargestBlockIsNeededOnceMore) {
  EXPECT_NEAR(share_that_fits({.bytes = 3000, .largest_block = 1000}, 1000), 0.24, 1e-6);
  EXPECT_EQ(share_that_fits({.bytes = 3000, .largest_block = 1000}, -5), 0);
}

TEST(PoolGaps, ASmallPoolLosesWholeSegments) {
  EXPECT_NEAR(share_that_fits({300 * mebibyte, 100 * mebibyte}, 200 * mebibyte), 0.42, 1e-6);
}

}  // namespace
}  // namespace cutriage::analyzer
