#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "lib/os/child_process.h"
#include "lib/os/files.h"
#include "lib/os/proc.h"
#include "lib/os/sockets.h"
#include "lib/os/tasks.h"
#include "lib/os/units.h"

namespace cutriage::os {
namespace {

using testing::Contains;
using testing::IsEmpty;

TEST(Proc, AKeyMatchesOnlyAWholeNameAtTheStartOfALine) {
  constexpr std::string_view text = "SwapPss:  1 kB\nPss_Anon:  2 kB\nPss:  3 kB\noom_kill 4";
  EXPECT_EQ(amount_of(text, "Pss"), 3 * kib);
  EXPECT_EQ(amount_of(text, "oom_kill"), 4);
  EXPECT_EQ(amount_of(text, "Rss"), std::nullopt);
}

TEST(Proc, AStatusGivesTheInnermostIdAndAPendingKill) {
  const TaskStatus status = parse_status(
      "Name:\tpt data\nState:\tD (disk "
      "sleep)\nPPid:\t7\nNSpid:\t900\t12\nShdPnd:\t0000000000000100\n",
      900);
  EXPECT_EQ(status.name, "pt data");
  EXPECT_EQ(status.state, 'D');
  EXPECT_EQ(status.parent, 7);
  EXPECT_EQ(status.inner_tid, 12);
  EXPECT_TRUE(status.is_being_killed);
  EXPECT_FALSE(status.has_ended);
}

TEST(Proc, AChildIsReadWhateverItsNameAndIsEmptyOnceItHasGone) {
  auto [ours, theirs] = make_pipe();
  const int line = theirs.get();
  const pid_t child = fork_child({line}, [&] {
    prctl(PR_SET_NAME, ") R 1 (");
    write_all(line, "!");
    pause();
  });
  ASSERT_TRUE(is_readable_within(ours.get(), std::chrono::seconds(60)));
  constexpr int parent_field = 4;
  EXPECT_EQ(stat_field(child, child, parent_field), getpid());
  EXPECT_EQ(status_of(child, child).name, ") R 1 (");
  EXPECT_THAT(all_processes(), Contains(child));
  EXPECT_TRUE(descends_from(child, getpid()));

  kill(child, SIGKILL);
  ASSERT_TRUE(wait_for(child, std::chrono::seconds(60)));
  EXPECT_TRUE(status_of(child, child).has_ended);
  EXPECT_THAT(threads_of(child), IsEmpty());
}

}  // namespace
}  // namespace cutriage::os
