// The clock of CUDA calls, against a counter and a system clock that the test moves.

#include "injector/cuda/call_clock.h"

#include <gtest/gtest.h>

#include <random>
#include <utility>

#include "injector/system_calls.h"

namespace cutriage::injector {
namespace {

struct Machine {
  double ticks_a_nanosecond = 1;
  std::uint64_t time = 5000 * second;
  std::int64_t skew = 0;         // of the counter of the processor that the thread is on
  std::uint64_t preemption = 0;  // right after the next reading of the system's clock
  std::uint64_t clock_readings = 0;
};

Machine machine;

}  // namespace

std::uint64_t cuda::read_counter() {
  machine.time += 10;
  return static_cast<std::uint64_t>(static_cast<double>(machine.time) *
                                    machine.ticks_a_nanosecond) +
         machine.skew;
}

std::uint64_t now(clockid_t /*clock*/) {
  ++machine.clock_readings;
  const std::uint64_t time = machine.time += 25;
  machine.time += std::exchange(machine.preemption, 0);
  return time;
}

namespace {

TEST(CallClock, IsWithinAMicrosecondAndSeldomAsksTheSystem) {
  for (const double rate : {0.025, 0.512, 3.1}) {
    machine = {rate};
    cuda::CallClock clock;
    std::mt19937 chance(1);  // NOLINT(bugprone-random-generator-seed): the same calls each time
    constexpr int calls = 200'000;
    for (int call = 0; call < calls; ++call) {
      machine.time += call % 5000 == 0 ? chance() % (3 * second) : chance() % 4000;
      const bool is_preempted = call % 1000 == 0;
      machine.preemption = is_preempted ? chance() % (4 * millisecond) : 0;
      const std::uint64_t start = machine.time;
      const std::uint64_t time = clock.time();
      ASSERT_NEAR(static_cast<double>(time), static_cast<double>(start), 1000) << rate;
    }
    EXPECT_LT(machine.clock_readings, calls / 10);
  }
}

TEST(CallClock, NeverGoesBackWhereTheProcessorsCountersDiffer) {
  machine = {3};
  cuda::CallClock clock;
  std::uint64_t last = 0;
  for (int call = 0; call < 100'000; ++call) {
    machine.time += 700;
    if (call % 97 == 0) machine.skew = std::int64_t{call % 5 - 2} * (1 << (call % 30));
    const std::uint64_t time = clock.time();
    ASSERT_GE(time, std::exchange(last, time));
    ASSERT_NEAR(static_cast<double>(time), static_cast<double>(machine.time), millisecond);
  }
}

}  // namespace
}  // namespace cutriage::injector
