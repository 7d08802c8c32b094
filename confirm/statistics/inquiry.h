// What the runs so far show, and which to make next. It follows from the runs alone, so an inquiry
// that was interrupted goes on as if it had not been.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "confirm/plan/arm.h"
#include "confirm/run/run.h"

namespace cutriage::confirm {

// The chance that any variant which changes nothing is confirmed.
inline constexpr double false_confirmations = 0.05;

struct Standing {
  enum class State : std::uint8_t { not_needed, open, confirmed, ruled_out, inconclusive };

  Arm arm;
  State state = State::open;
  int runs = 0;
  int failures = 0;
  int survivals = 0;
  // Of the baseline, in the draws that this arm took part in.
  int baseline_runs = 0;
  int baseline_failures = 0;
  double evidence = 1;
  double needed = 1;
  const Run* witness = nullptr;  // a run that did not survive; one with the same failure, if any
};

struct Choice {
  const Arm* arm = nullptr;  // none for the baseline
  std::map<std::string, int> tickets;
};

class Inquiry {
 public:
  // `arms` are likeliest first. `runs` must outlive this, and stay as they are.
  Inquiry(const std::vector<Arm>& arms, std::span<const Run> runs);

  // The first run of the baseline that failed, if any did.
  [[nodiscard]] const Run* reference() const { return reference_; }
  // Whether it is a run of the baseline that failed with the reference's error.
  [[nodiscard]] bool reproduces(const Run& run) const;

  // How many of the baseline's latest runs did not reproduce the failure.
  [[nodiscard]] int passes_in_a_row() const { return passes_in_a_row_; }

  // The arms, and then any joint ones that their results call for.
  [[nodiscard]] const std::vector<Standing>& standings() const { return standings_; }

  // What the reference and the locating runs show together.
  [[nodiscard]] const KernelFault& kernel_fault() const { return kernel_fault_; }

  // None if all is decided.
  [[nodiscard]] std::optional<Choice> next(std::mt19937_64& random) const;

 private:
  [[nodiscard]] Standing assess(const Arm& arm, double share) const;
  [[nodiscard]] bool is_same(const Arm& arm, const Run& run) const;
  [[nodiscard]] Standing::State state_of(const Standing& standing) const;
  void weigh(Standing& standing) const;
  void drop_needless_locating();
  void add_joint_arms(double share);
  [[nodiscard]] std::map<std::string, int> tickets(const std::vector<const Standing*>& open) const;

  std::span<const Run> runs_;
  const Run* reference_ = nullptr;
  bool is_intermittent_ = false;
  int passes_in_a_row_ = 0;
  std::vector<Standing> standings_;
  KernelFault kernel_fault_;
};

// Makes runs until all is decided, or says why it stopped before. `make_run` gives none if it was
// interrupted. `find_arms` is called once the failure has been seen.
struct Pursuit {
  int max_runs = 0;
  std::function<std::vector<Arm>(const Run& reference)> find_arms;
  std::function<std::optional<Run>(const Arm* arm)> make_run;
  std::function<void()> on_run;
  std::function<void(std::vector<Arm>& arms)> adapt_arms;  // to the runs so far
};
enum class Stop : std::uint8_t { decided, not_reproduced, max_runs, interrupted };
Stop pursue(const Pursuit& pursuit, std::vector<Arm>& arms, std::vector<Run>& runs,
            std::mt19937_64& random);

inline constexpr int default_max_runs = 80;

}  // namespace cutriage::confirm
