#include "confirm/statistics/sequential_test.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace cutriage::confirm {

SequentialTest::SequentialTest(int earlier_failures, int earlier_survivals) {
  constexpr int most_counted = 200;  // more could round every stake to 0
  for (std::size_t i = 0; i < rates.size(); ++i) {
    stakes_[i] *= std::pow(rates[i], std::min(earlier_failures, most_counted)) *
                  std::pow(1 - rates[i], std::min(earlier_survivals, most_counted));
  }
  const double total = evidence();
  for (double& stake : stakes_) stake /= total;
}

void SequentialTest::add(double baseline_chance, bool is_baseline, bool failed) {
  if (baseline_chance <= 0 || baseline_chance >= 1) return;  // there was nothing to bet on
  for (std::size_t i = 0; i < rates.size(); ++i) {
    // The outcome's probability on this arm, if the variant never fails, over that on a drawn arm.
    const double on_this_arm = is_baseline ? rates[i] : 0;
    const double on_either = baseline_chance * rates[i];
    stakes_[i] *= failed ? on_this_arm / on_either : (1 - on_this_arm) / (1 - on_either);
  }
}

double SequentialTest::evidence() const {
  return std::accumulate(stakes_.begin(), stakes_.end(), 0.0);
}

}  // namespace cutriage::confirm
