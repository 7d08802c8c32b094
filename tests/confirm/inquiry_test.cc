// Simulations of the stopping rule, on the code that cutriage confirm runs.

#include "confirm/statistics/inquiry.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdio>
#include <set>

#include "confirm/statistics/sequential_test.h"

namespace cutriage::confirm {
namespace {

using State = Standing::State;
using Random = std::mt19937_64;
// Whether the run with this number fails, given the suspects that it is without.
using Job = std::function<bool(const std::set<std::string>& without, int number, Random& random)>;

struct Result {
  std::set<std::string> confirmed;
  std::set<std::string> ruled_out;
  int runs = 0;
  Stop stop = Stop::decided;
};

// Those of a profiler, a pool and fp16, as the rules give them.
std::vector<Arm> three_suspects() {
  return {{.name = "profiler", .suspect = "profiler"},
          {.name = "pool", .suspect = "pool"},
          {.name = "fp32", .suspect = "fp16"},
          {.name = "bf16", .suspect = "fp16", .is_fallback = true},
          {.name = "injector", .suspect = "injector", .without_injector = true}};
}

Result simulate(const Job& job, int seed, int max_runs = default_max_runs) {
  Random of_job(2 * static_cast<std::uint64_t>(seed));
  Random of_draws((2 * static_cast<std::uint64_t>(seed)) + 1);
  std::vector<Arm> arms;
  std::vector<Run> runs;
  const auto make_run = [&](const Arm* arm) {
    std::set<std::string> without;
    if (arm != nullptr) without = {arm->members.begin(), arm->members.end()};
    if (arm != nullptr) without.insert(arm->name);
    const bool fails = job(without, static_cast<int>(runs.size()), of_job);
    return std::optional(Run{.ending = fails ? Ending::failed : Ending::went_far});
  };
  const auto find_arms = [](const Run& /*reference*/) { return three_suspects(); };
  Result result{.stop = pursue({max_runs, find_arms, make_run}, arms, runs, of_draws)};
  result.runs = static_cast<int>(runs.size());
  const Inquiry inquiry(arms, runs);
  for (const Standing& each : inquiry.standings()) {
    if (each.state == State::confirmed) result.confirmed.insert(each.arm.name);
    if (each.state == State::ruled_out) result.ruled_out.insert(each.arm.name);
  }
  return result;
}

Job needing(const std::set<std::string>& causes, double rate) {
  return [=](const std::set<std::string>& without, int /*number*/, Random& random) {
    const bool is_cured =
        std::ranges::any_of(causes, [&](auto& each) { return without.contains(each); });
    return !is_cured && static_cast<double>(random() % 1000) < 1000 * rate;
  };
}

// Prints the figure, for docs/reference/confirm.md.
double share_of_seeds(const std::string& title, const Job& job,
                      const std::function<bool(const Result&)>& test) {
  constexpr int seeds = 400;
  int hits = 0;
  std::vector<int> runs;
  for (int seed = 0; seed < seeds; ++seed) {
    const Result result = simulate(job, seed);
    hits += test(result) ? 1 : 0;
    runs.push_back(result.runs);
  }
  std::ranges::sort(runs);
  std::printf("%s: %.1f%% of %d; runs: median %d, most %d\n", title.c_str(), 100.0 * hits / seeds,
              seeds, runs[seeds / 2], runs.back());
  return static_cast<double>(hits) / seeds;
}

bool confirms_any(const Result& result) { return !result.confirmed.empty(); }

TEST(StoppingRule, SeldomConfirmsWhenNothingHelps) {
  for (const int percent : {20, 50, 80}) {
    EXPECT_LE(share_of_seeds("false, at " + std::to_string(percent) + "%",
                             needing({}, percent / 100.0), confirms_any),
              0.05);
  }
}

TEST(StoppingRule, IsNotFooledByAFailureThatComesAndGoes) {
  const Job alternates = [](auto& /*without*/, int number, auto& /*random*/) {
    return number % 2 == 0;
  };
  const Job ceases = [](auto& /*without*/, int number, auto& /*random*/) {
    return number == 0 || (number > 4 && number < 10);
  };
  EXPECT_LE(share_of_seeds("false, every other run", alternates, confirms_any), 0.05);
  EXPECT_LE(share_of_seeds("false, in a burst", ceases, confirms_any), 0.05);
}

TEST(StoppingRule, FindsTheCauseOfACrashInHalfTheRuns) {
  const auto is_right = [](const Result& result) {
    return result.confirmed == std::set<std::string>{"pool"};
  };
  EXPECT_GE(share_of_seeds("right, at 50%", needing({"pool"}, 0.5), is_right), 0.9);
  EXPECT_GE(share_of_seeds("right, at 30%", needing({"pool"}, 0.3), is_right), 0.5);
}

TEST(StoppingRule, NeedsAtMostTwentyRunsForASureCrash) {
  for (const std::set<std::string>& causes :
       {std::set<std::string>{"profiler"}, {"fp32"}, {"injector"}, {"profiler", "pool"}, {}}) {
    const auto is_done = [&](const Result& result) {
      return result.runs <= 20 && result.stop == Stop::decided && result.confirmed == causes &&
             result.ruled_out.size() >= 4 - causes.size();
    };
    EXPECT_EQ(share_of_seeds("sure, with " + std::to_string(causes.size()) + " causes",
                             needing(causes, 1), is_done),
              1);
  }
}

TEST(StoppingRule, FindsThePairOfWhichEachIsEnough) {
  const Job job = [](const std::set<std::string>& without, int /*number*/, auto& /*random*/) {
    return !without.contains("pool") || !without.contains("fp32");
  };
  EXPECT_EQ(simulate(job, 1).confirmed,
            (std::set<std::string>{"profiler, pool, fp32", "pool, fp32"}));
}

TEST(StoppingRule, GivesUpOnAFailureThatDoesNotComeBack) {
  const Result never = simulate(needing({}, 0), 1);
  EXPECT_EQ(std::pair(never.stop, never.runs), std::pair(Stop::not_reproduced, 12));
  const Job once = [](auto& /*without*/, int number, auto& /*random*/) { return number == 0; };
  EXPECT_EQ(share_of_seeds("false, after one failure", once, confirms_any), 0);
}

TEST(SequentialTest, IsFairWhateverTheOutcomeAndTheChances) {
  for (const double chance : {0.2, 0.5, 0.9}) {
    for (const bool failed : {false, true}) {
      SequentialTest on_baseline(2, 0);
      SequentialTest on_variant(2, 0);
      on_baseline.add(chance, true, failed);
      on_variant.add(chance, false, failed);
      EXPECT_NEAR((chance * on_baseline.evidence()) + ((1 - chance) * on_variant.evidence()), 1,
                  1e-12);
    }
  }
}

}  // namespace
}  // namespace cutriage::confirm
