#include "supervisor/tracing/kill_trap.h"
#include "lib/os/child_process.h"
#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/os/temporary.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "lib/os/tasks.h"
#include "lib/recording/store/snapshot_file.h"
#include "supervisor/live/stack_sampler.h"
#include "supervisor/tracing/tracer.h"

namespace cutriage::supervisor {
namespace {

using namespace std::chrono_literals;

template <typename Condition>
bool eventually(Condition condition) {
  const auto deadline = os::Clock::now() + 30s;
  while (!condition() && os::Clock::now() < deadline) std::this_thread::sleep_for(1ms);
  return condition();
}

class KillTrapTest : public testing::Test {
 protected:
  void SetUp() override {
    // A mere fork would share this program's sanitizers, and LeakSanitizer keeps a tracer away.
    job = os::fork_child({}, [] { execl(IDLE_THREADS, IDLE_THREADS, nullptr); });
    ASSERT_TRUE(eventually([&] { return os::threads_of(job).size() == 2; }));
  }

  void TearDown() override {
    if (job != 0) end_job();
  }

  int end_job() {
    int status = 0;
    kill(job, SIGKILL);
    waitpid(std::exchange(job, 0), &status, 0);
    return status;
  }

  [[nodiscard]] bool is_traced() const { return os::status_of(job, job).tracer != 0; }

  [[nodiscard]] recording::LastSeen last_seen() const {
    const auto files = recording::latest_snapshots(folder);
    return files.empty() ? recording::LastSeen()
                         : recording::read_process_or_snapshot(files.front()).last_seen;
  }

  os::TemporaryFolder temporary{testing::TempDir()};
  fs::path folder = temporary.path();
  pid_t job = 0;
};

TEST_F(KillTrapTest, ASamplerStoresASnapshotOnRequestAndAnotherWhenItsProcessEnds) {
  KillTrap trap(folder, run_stack_sampler);
  trap.follow({job});
  trap.order(job, SamplerOrder::store);
  ASSERT_TRUE(eventually([&] { return last_seen().time_ns != 0; }));
  const recording::LastSeen seen = last_seen();
  if (seen.problem.starts_with("ptrace")) GTEST_SKIP() << seen.problem;
  ASSERT_EQ(seen.threads.size(), 2);
  EXPECT_GT(seen.threads[0].stack.addresses.size(), 3);
  EXPECT_FALSE(is_traced());
  fs::remove(recording::snapshot_path(folder, job, false));
  EXPECT_EQ(end_job(), SIGKILL);
  trap.finish();
  EXPECT_FALSE(last_seen().at_kill);
  EXPECT_EQ(last_seen().threads.size(), 2);
}

TEST_F(KillTrapTest, ASamplerThatIsSentAwayStoresNothing) {
  KillTrap trap(folder, run_stack_sampler);
  trap.follow({job});
  trap.finish();
  EXPECT_EQ(last_seen().time_ns, 0);
}

TEST_F(KillTrapTest, AProcessCanBeDisarmedAndArmedAgainAndThenGivesUpItsStacksAtTheKill) {
  KillTrap trap(folder, tracing::run_tracer);
  trap.follow({job});
  ASSERT_TRUE(eventually([&] { return is_traced() || last_seen().time_ns != 0; }));
  if (!is_traced()) GTEST_SKIP() << last_seen().problem;
  trap.follow({});
  EXPECT_TRUE(eventually([&] { return !is_traced(); }));
  trap.follow({job});
  EXPECT_TRUE(
      eventually([&] { return os::status_of(job, os::threads_of(job).back()).tracer != 0; }));
  EXPECT_EQ(end_job(), SIGKILL);
  trap.finish();
  EXPECT_TRUE(last_seen().at_kill);
  EXPECT_EQ(last_seen().threads.size(), 2);
}

}  // namespace
}  // namespace cutriage::supervisor
