#include "supervisor/memory/tensor_forecast.h"

#include <gtest/gtest.h>

namespace cutriage::supervisor::memory {
namespace {

std::string warning_for(std::uint64_t grown_mib, std::uint64_t peak_mib, std::uint32_t steps,
                        recording::Phase phase = recording::Phase::forward) {
  const recording::DeviceTensors tensors{
      .peak = {.allocated = peak_mib << 20U},
      .growth = recording::TensorGrowth{
          .bytes = grown_mib << 20U, .steps = steps, .rises = steps, .phase = phase}};
  return tensor_warning(tensors, std::uint64_t{1024} << 20U, "out/job");
}

TEST(TensorForecast, WarnsOnceTheGrowthHasLastedLongerThanItHasLeft) {
  EXPECT_EQ(warning_for(200, 724, 50), "");
  EXPECT_EQ(warning_for(400, 924, 100),
            "warning: tensors kept on GPU 0 have grown by 400 MiB in 100 steps. If that goes on, "
            "they fill its 1 GiB in about 25 more steps. To see what grows: cutriage analyze "
            "out/job");
}

TEST(TensorForecast, IsSilentAboutAFewStepsATrickleAndEvaluation) {
  EXPECT_EQ(warning_for(400, 924, 10), "");
  EXPECT_EQ(warning_for(20, 1020, 1000), "");
  EXPECT_EQ(warning_for(400, 924, 100, recording::Phase::evaluation), "");
}

}  // namespace
}  // namespace cutriage::supervisor::memory
