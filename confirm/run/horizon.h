// How far a run must come to have survived.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "confirm/run/run.h"

namespace cutriage::confirm {

class Horizon {
 public:
  // Uses the runs in which the unchanged command failed.
  explicit Horizon(std::span<const Run> runs);

  // A smaller batch takes more steps to reach the same sample, and may fail later than the
  // unchanged command does. So the horizon is in samples, and past the OOMs of all sizes.
  void extend_for_batch(std::span<const Run> runs, std::uint64_t original, std::uint64_t size);
  // The NaN probe adds kernels and waits of its own to each of the job's.
  void extend_for_probe();

  [[nodiscard]] bool is_passed_by(const Progress& progress) const;
  // A failure may come with time rather than with work, and buffered output arrives in bursts. So
  // a run is stopped no sooner than this.
  [[nodiscard]] double least_seconds() const { return 2 * longest_; }

  // Whether a run that ended well did too little to show anything.
  [[nodiscard]] bool is_far_from(const Progress& progress) const;

  // How long a run may make no progress. 0 if the command shows too little of it to tell.
  [[nodiscard]] double longest_stall() const;

 private:
  using Measure = std::uint64_t Progress::*;

  bool is_known_ = false;
  Progress furthest_;
  Progress nearest_;
  double longest_ = 0;
  std::vector<Measure> telling_;
};

// "120 kernels"; empty if there is none.
std::string progress_text(const Progress& progress);

}  // namespace cutriage::confirm
