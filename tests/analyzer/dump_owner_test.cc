#include "analyzer/recordings/dumps/dump_owner.h"

#include <gmock/gmock.h>

#include "lib/os/units.h"

namespace cutriage::analyzer {
namespace {

using os::millisecond;
using os::minute;
using testing::ElementsAre;

constexpr std::uint64_t libc = 0x7f00'0000'0000;

recording::Process rank_with_last_call_at(std::uint64_t time) {
  return {.created_ns = 10 * minute,
          .modules = {{.path = "/lib/libc.so.6", .start = libc}},
          .communicators = {{.collective_ns = time}}};
}

TEST(DumpOwner, TheNewestEntryIsTheWritersLastCollective) {
  const DumpMarks dump{30 * minute, 11 * minute, 20 * minute, {libc - 4096}};
  const auto is_own = [&](std::uint64_t call) {
    return has_written_dump(rank_with_last_call_at(call), dump, false);
  };
  EXPECT_TRUE(is_own((20 * minute) + millisecond));
  EXPECT_FALSE(is_own((20 * minute) + (100 * millisecond)));
  EXPECT_FALSE(is_own((20 * minute) - (100 * millisecond)));
  EXPECT_FALSE(is_own(0));
}

TEST(DumpOwner, ARandomAddressNamesTheWriterUnlessTheDumpIsOld) {
  const auto is_own = [](const DumpMarks& dump, std::uint64_t call = 0) {
    return has_written_dump(rank_with_last_call_at(call), dump, true);
  };
  EXPECT_TRUE(is_own({30 * minute, 11 * minute, 20 * minute, {1, libc - 4096}}));
  EXPECT_FALSE(is_own({30 * minute, 11 * minute, 20 * minute, {libc - os::gib}}));
  EXPECT_FALSE(is_own({30 * minute, 9 * minute, 20 * minute, {libc - 4096}}));
  EXPECT_FALSE(is_own({30 * minute, 11 * minute, 20 * minute, {libc - 4096}}, 40 * minute));
  EXPECT_FALSE(is_own({30 * minute}));
}

TEST(DumpOwner, ThePathFollowsPyTorchsPrecedence) {
  recording::Variables own{{"HOME", "/h"}};
  EXPECT_EQ(dump_prefixes({}, own).front(), "/h/.cache/torch/comm_lib_trace_rank_");
  own["XDG_CACHE_HOME"] = "/x";
  EXPECT_EQ(dump_prefixes({}, own).front(), "/x/torch/comm_lib_trace_rank_");
  recording::Variables recorded{{"TORCH_NCCL_DEBUG_INFO_TEMP_FILE", "old_"}};
  EXPECT_THAT(dump_prefixes(recorded, own), ElementsAre("old_"));
  recorded["TORCH_FR_DUMP_TEMP_FILE"] = "new_";
  EXPECT_THAT(dump_prefixes(recorded, own), ElementsAre("new_"));
}

}  // namespace
}  // namespace cutriage::analyzer
