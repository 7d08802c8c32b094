// An exact test of whether a variant ends a failure, which may be applied after every run.
//
// Each run's arm is drawn at random, with known chances. If a variant changes nothing, a run's
// outcome says nothing about which of the two was drawn. The test bets that it does: that a run
// which failed was the baseline's. Each bet is fair, so the winnings are a martingale that starts
// at 1, and by Ville's inequality they ever reach x with probability 1/x at most. That holds
// however the failure depends on time or on earlier runs.
#pragma once

#include <array>

namespace cutriage::confirm {

class SequentialTest {
 public:
  // What the baseline did before the first draw only decides how the stake is spread.
  SequentialTest(int earlier_failures, int earlier_survivals);

  // A run of either arm. `baseline_chance` was the probability that it would be the baseline's.
  void add(double baseline_chance, bool is_baseline, bool failed);

  [[nodiscard]] double evidence() const;

  // The part of the evidence that is staked on a baseline that always fails.
  [[nodiscard]] double stake_on_sure_failure() const { return stakes_.front(); }

 private:
  // The baseline's rate of failure is not known, so there is a stake on each of these.
  static constexpr std::array rates{1.0, 0.8, 0.6, 0.4, 0.2, 0.1};
  std::array<double, rates.size()> stakes_{0.5, 0.12, 0.14, 0.14, 0.07, 0.03};
};

}  // namespace cutriage::confirm
