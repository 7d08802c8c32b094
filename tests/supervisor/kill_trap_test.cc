#include "supervisor/kill_trap.h"

#include <gtest/gtest.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "recording/snapshot_file.h"
#include "supervisor/tracing/tasks.h"

namespace cutriage::supervisor {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

template <typename Condition>
bool eventually(Condition condition) {
  const auto deadline = Clock::now() + 30s;
  while (!condition() && Clock::now() < deadline) std::this_thread::sleep_for(1ms);
  return condition();
}

class KillTrapTest : public testing::Test {
 protected:
  void SetUp() override {
    fs::create_directories(folder);
    job = fork_child({}, [] {
      prctl(PR_SET_PTRACER, getppid(), 0, 0, 0);
      const std::jthread idle([] { std::this_thread::sleep_for(60s); });
    });
    ASSERT_TRUE(eventually([&] { return tracing::threads_of(job).size() == 2; }));
  }

  void TearDown() override {
    if (job != 0) end_job();
    fs::remove_all(folder);
  }

  int end_job() {
    int status = 0;
    kill(job, SIGKILL);
    waitpid(std::exchange(job, 0), &status, 0);
    return status;
  }

  [[nodiscard]] bool is_traced() const { return tracing::status_of(job, job).tracer != 0; }

  [[nodiscard]] recording::LastSeen last_seen() const {
    const auto files = recording::latest_snapshots(folder);
    return files.empty() ? recording::LastSeen()
                         : recording::read_process_or_snapshot(files.front()).last_seen;
  }

  fs::path folder = fs::temp_directory_path() / ("kill-trap-" + std::to_string(getpid()));
  pid_t job = 0;
  KillTrap trap{folder};
};

TEST_F(KillTrapTest, ASnapshotOfAProcessThatIsNotArmedLetsItGoOn) {
  trap.save_snapshot(job);
  trap.finish();
  const recording::LastSeen seen = last_seen();
  if (seen.problem.starts_with("ptrace")) GTEST_SKIP() << seen.problem;
  EXPECT_FALSE(seen.at_kill);
  ASSERT_EQ(seen.threads.size(), 2);
  EXPECT_GT(seen.threads[0].stack.addresses.size(), 3);
  EXPECT_FALSE(is_traced());
  EXPECT_EQ(waitpid(job, nullptr, WNOHANG | WUNTRACED), 0);
}

TEST_F(KillTrapTest, AProcessStaysArmedThroughASnapshotAndItsKillSupersedesThat) {
  trap.arm({job});
  trap.save_snapshot(job);
  ASSERT_TRUE(eventually([&] { return last_seen().time_ns != 0; }));
  if (last_seen().problem.starts_with("ptrace")) GTEST_SKIP() << last_seen().problem;
  EXPECT_EQ(end_job(), SIGKILL);
  trap.finish();
  EXPECT_TRUE(last_seen().at_kill);
  EXPECT_EQ(last_seen().threads.size(), 2);
}

TEST_F(KillTrapTest, AProcessCanBeDisarmedAndArmedAgain) {
  trap.arm({job});
  ASSERT_TRUE(eventually([&] { return is_traced() || last_seen().time_ns != 0; }));
  if (!is_traced()) GTEST_SKIP() << last_seen().problem;
  trap.arm({});
  EXPECT_TRUE(eventually([&] { return !is_traced(); }));
  trap.arm({job});
  EXPECT_TRUE(eventually([&] { return is_traced(); }));
  trap.finish();
  EXPECT_FALSE(is_traced());
}

TEST_F(KillTrapTest, SnapshotsThatAreAskedForTooOftenAreNotTaken) {
  int taken = 0;
  for (int i = 0; i < 30; ++i) {
    trap.save_snapshot(job);
    trap.finish();
    taken += static_cast<int>(fs::remove(recording::snapshot_path(folder, job, false)));
  }
  EXPECT_GE(taken, 6);
  EXPECT_LT(taken, 15);
}

}  // namespace
}  // namespace cutriage::supervisor
