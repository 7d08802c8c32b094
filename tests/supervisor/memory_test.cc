#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>
#include <functional>

#include "lib/os/files.h"
#include "lib/os/temporary.h"
#include "lib/os/units.h"
#include "lib/recording/reader/memory_reader.h"
#include "lib/text/strings.h"
#include "supervisor/memory/cgroup.h"
#include "supervisor/memory/forecast.h"
#include "supervisor/memory/memory_file.h"
#include "supervisor/memory/oom_kills.h"
#include "supervisor/memory/pressure.h"

namespace cutriage::supervisor::memory {
namespace {

using recording::layout::MemoryLimit;

class InAFolder : public testing::Test {
 protected:
  void write(const std::string& name, const std::string& text) const {
    const std::filesystem::path path = folder + "/" + name;
    create_directories(path.parent_path());
    os::replace_file(path, text);
  }

  os::TemporaryFolder temporary{testing::TempDir()};
  std::string folder = temporary.path();
};

TEST_F(InAFolder, TheV2CgroupWithTheLeastHeadroomBindsAndItsCacheIsHeadroom) {
  for (const std::string name : {"job/", "job/step/"})
    write(name + "memory.events", "oom 5\noom_kill 2\n");
  write("job/memory.max", "1000\n");
  write("job/memory.current", "990\n");
  write("job/memory.stat", "file 400\nshmem 100\ninactive_file 200\nactive_file 100\n");
  write("job/memory.swap.max", "50\n");
  write("job/memory.oom.group", "1\n");
  write("job/step/memory.max", "800\n");
  write("job/step/memory.current", "100\n");
  const Cgroup cgroup("0::/job/step/task\n",
                      "30 1 0:26 / " + folder + " rw shared:4 - cgroup2 none rw\n");

  const MemoryLimit limit = cgroup.limit(0).value_or(MemoryLimit{});
  EXPECT_EQ(recording::name_of(limit), "cgroup v2");
  EXPECT_EQ(limit.bytes, 1000);
  EXPECT_EQ(limit.headroom, 310);
  EXPECT_EQ(cgroup.limit(9000).value_or(MemoryLimit{}).headroom, 360);
  EXPECT_EQ(cgroup.oom_kills(), 2);
  EXPECT_TRUE(cgroup.kills_group());
}

TEST_F(InAFolder, AContainerSeesAV1LimitThatIsSetAboveItsMount) {
  write("my mount/memory.limit_in_bytes", "9223372036854771712\n");
  write("my mount/memory.usage_in_bytes", "900\n");
  write("my mount/memory.stat",
        "inactive_file 1\nhierarchical_memory_limit 1000\ntotal_inactive_file 300\n");
  write("my mount/memory.oom_control", "oom_kill_disable 0\nunder_oom 0\noom_kill 3\n");
  const Cgroup cgroup("5:cpu:/\n4:memory:/pods/a\n0::/\n",
                      "9 1 0:2 / /nowhere rw - cgroup cgroup rw,cpu\n30 1 0:26 /pods/a " + folder +
                          "/my\\040mount ro - cgroup cgroup rw,memory\n");

  const MemoryLimit limit = cgroup.limit(0).value_or(MemoryLimit{});
  EXPECT_EQ(recording::name_of(limit), "cgroup v1");
  EXPECT_EQ(limit.headroom, 400);
  EXPECT_EQ(cgroup.oom_kills(), 3);
}

TEST(Cgroup, OneThatIsNotMountedHasNoLimitAndNoCount) {
  const Cgroup cgroup("0::/job\nnonsense\n", "nonsense - cgroup2\n");
  EXPECT_FALSE(cgroup.limit(0));
  EXPECT_FALSE(cgroup.oom_kills());
}

TEST(LinuxLog, OnlyARecordThatLinuxWroteNamesAVictim) {
  const std::string text =
      ",912,55,-;Memory cgroup out of memory: Killed process 92 (a b) total-vm:9000kB, "
      "anon-rss:2048kB, file-rss:4kB, shmem-rss:1024kB, UID:0\n";
  const LoggedKill kill = parse_logged_kill("3" + text).value_or(LoggedKill{});
  EXPECT_EQ(kill.pid, 92);
  EXPECT_EQ(kill.held, 3 * os::mib);
  EXPECT_FALSE(parse_logged_kill("11" + text));
}

TEST_F(InAFolder, TheTimelineOfALongRunIsBoundedAndKeepsItsStartAndItsLastSeconds) {
  MemoryFile file(folder + "/host.mem");
  const std::uintmax_t size = std::filesystem::file_size(folder + "/host.mem");
  constexpr std::uint64_t count = 20'000;
  for (std::uint64_t i = 1; i <= count; ++i) file.add({.time_ns = i * os::second, .job = i});

  EXPECT_EQ(std::filesystem::file_size(folder + "/host.mem"), size);
  const recording::JobMemory read = recording::read_job_memory(folder + "/host.mem");
  EXPECT_TRUE(read.is_being_written);
  EXPECT_EQ(read.samples.front().job, 1);
  EXPECT_EQ(read.samples[read.samples.size() - 21].job, count - 20);
  for (std::size_t i = 1; i < read.samples.size(); ++i) {
    EXPECT_LT(read.samples[i].job - read.samples[i - 1].job, count / 20);
  }
}

constexpr std::uint64_t capacity = 100 * os::gib;

// The share of `seconds` that has passed at the first warning. `held` is a share of the limit.
std::optional<double> first_warning(double seconds, const std::function<double(double)>& held,
                                    bool is_the_jobs = true) {
  std::vector<MemorySample> samples;
  for (int step = 0; step <= 400; ++step) {
    const double share = step / 400.0;
    const auto used = static_cast<std::uint64_t>(held(share) * capacity);
    samples.push_back(
        {.time_ns = 1 + static_cast<std::uint64_t>(share * seconds * os::second),
         .job = is_the_jobs ? used : os::gib,
         .limit = {MemoryLimit::machine, capacity, used, os::excess(capacity, used)}});
    if (forecast(samples)) return share;
  }
  return std::nullopt;
}

TEST(Forecast, ASlowLeakIsWarnedOfEarlyAndAFastOneLate) {
  const auto leak = [](double t) { return 0.5 + (0.48 * t) + (0.02 * std::sin(t * 900)); };
  EXPECT_LT(first_warning(10 * 3600, leak).value_or(1), 0.3);
  EXPECT_NEAR(first_warning(60, leak).value_or(0), 0.85, 0.07);
}

TEST(Forecast, HealthyJobsAreNotWarned) {
  EXPECT_FALSE(first_warning(600, [](double t) { return std::min(3 * t, 0.75); }));
  EXPECT_FALSE(first_warning(1200, [](double t) { return 0.95 * (1 - std::exp(-9 * t)); }));
  EXPECT_FALSE(first_warning(36000, [](double t) { return t < 0.5 ? 0.2 : 0.95; }));
  EXPECT_FALSE(first_warning(36000, [](double t) { return 0.9 + (0.05 * std::sin(t * 900)); }));
  EXPECT_FALSE(first_warning(36000, [](double t) { return 0.3 + (0.01 * t); }));
  EXPECT_FALSE(first_warning(36000, [](double t) { return t; }, false));
}

TEST(Forecast, TheWarningRoundsItsTimes) {
  const MemoryLimit limit{MemoryLimit::machine, capacity};
  const auto warning = [&](double left) {
    return warning_text({os::mib, 2048.4, left}, limit, "/j");
  };
  EXPECT_PRED2(contains, warning(0.2), "grown by 2 GiB in 34 min. ");
  EXPECT_PRED2(contains, warning(0.2), "limit of 100 GiB (machine) in about 1 s. ");
  EXPECT_PRED2(contains, warning(44.6), "in about 45 s. ");
  EXPECT_PRED2(contains, warning(757), "in about 13 min. ");
  EXPECT_PRED2(contains, warning((4 * 3600) + 2500), "in about 5 h. ");
}

TEST(Pressure, ItComesSoonerForAFastJobAndPassesAndSnapshotsAreFew) {
  Pressure pressure;
  int snapshots = 0;
  const auto update = [&](std::uint64_t time, std::uint64_t headroom, double rate) {
    pressure.update(time * os::second,
                    {MemoryLimit::cgroup_v2, capacity, capacity - headroom, headroom},
                    capacity - headroom, rate);
    snapshots += static_cast<int>(pressure.is_snapshot_due());
    return pressure.is_high();
  };
  EXPECT_FALSE(update(1, 20 * os::gib, 0));
  EXPECT_TRUE(update(2, 20 * os::gib, 20.0 * os::gib));
  EXPECT_FALSE(update(9, 20 * os::gib, 0));
  for (std::uint64_t step = 1; step < 20; ++step) {
    EXPECT_TRUE(update(20 * step, os::gib, 0));
    EXPECT_FALSE(update((20 * step) + 10, 20 * os::gib, 0));
  }
  EXPECT_EQ(snapshots, 1);
}

TEST(Pressure, ASampleIsDueEachTimeThatTheHeadroomHalvesAndNotAsItSwings) {
  constexpr std::uint64_t limit = 1000 * os::mib;
  Pressure pressure;
  const auto due_at = [&](std::uint64_t time, const std::vector<std::uint64_t>& headrooms) {
    std::vector<std::uint64_t> due;
    for (const std::uint64_t headroom : headrooms) {
      const std::uint64_t used = limit - (headroom * os::mib);
      pressure.update(time * os::second, {MemoryLimit::cgroup_v2, limit, used, limit - used}, used,
                      0);
      if (pressure.is_sample_due()) due.push_back(headroom);
    }
    return due;
  };
  using Sizes = std::vector<std::uint64_t>;
  EXPECT_EQ(due_at(1, {500, 200, 90, 60, 40, 90, 40, 30, 10, 0, 0}), (Sizes{90, 40, 10, 0}));
  EXPECT_EQ(due_at(10, {500, 80}), Sizes{80});
}

TEST(Census, WhatAMemberGainsAfterTheWalkIsNotTakenAsCounted) {
  const Member small{.held = 200, .resident = 210};
  const Member large{.held = 240, .resident = 250};
  EXPECT_EQ(held_at_walk(230, small, large), 220);
  EXPECT_EQ(held_at_walk(230, large, small), 220);
  // Linux's two counts of resident pages need not agree.
  EXPECT_EQ(held_at_walk(230, large, large), 240);
}

TEST(Pressure, ASamplerRanksAboveTheSupervisorAndBelowTheJob) {
  EXPECT_EQ(sampler_adjustment(250 * os::mib, 200 * os::mib), 128);  // 32 MiB
  EXPECT_EQ(sampler_adjustment(1000 * os::gib, 100 * os::gib), 1);
  EXPECT_EQ(sampler_adjustment(250 * os::mib, 60 * os::mib), 0);
  EXPECT_EQ(sampler_adjustment(1000 * os::gib, os::gib), 0);
  EXPECT_EQ(sampler_adjustment(0, os::gib), 0);
}

}  // namespace
}  // namespace cutriage::supervisor::memory
