#include "supervisor/spool/disk_budget.h"
#include "lib/os/units.h"

#include <gmock/gmock.h>

namespace cutriage::supervisor {
namespace {

using testing::ElementsAre;

// Each is named by its place.
void add(std::vector<EndedProcess>& ended, int count, EndedProcess::Worth worth,
         std::uint64_t bytes) {
  for (int i = 0; i < count; ++i) ended.push_back({worth, bytes, std::to_string(ended.size())});
}

std::vector<int> dropped_from(std::vector<EndedProcess> ended) {
  std::vector<int> places;
  for (const EndedProcess& each : take_over_budget(ended)) places.push_back(std::stoi(each.file));
  return places;
}

TEST(DiskBudget, OnlyTheLatestOfThoseWithNothingButMemoryStay) {
  std::vector<EndedProcess> ended;
  add(ended, 1, EndedProcess::cuda, 1);
  add(ended, 34, EndedProcess::memory, 1);
  EXPECT_THAT(dropped_from(ended), ElementsAre(1, 2));
}

TEST(DiskBudget, HealthyProcessesGoBeforeAnyThatFailed) {
  std::vector<EndedProcess> ended;
  add(ended, 8, EndedProcess::failure, 4 * os::mib);
  add(ended, 3, EndedProcess::cuda, 4 * os::mib);
  add(ended, 1, EndedProcess::memory, 4 * os::mib);
  EXPECT_THAT(dropped_from(ended), ElementsAre(11, 8));
}

TEST(DiskBudget, OfFailuresTheFirstAndTheLatestStay) {
  std::vector<EndedProcess> ended;
  add(ended, 131, EndedProcess::failure, 1);
  EXPECT_THAT(dropped_from(ended), ElementsAre(8, 9, 10));
}

TEST(DiskBudget, HugeFailuresGoTooButForTheFirstAndTheLast) {
  std::vector<EndedProcess> ended;
  add(ended, 4, EndedProcess::failure, 20 * os::mib);
  EXPECT_THAT(dropped_from(ended), ElementsAre(2, 1));
}

}  // namespace
}  // namespace cutriage::supervisor
