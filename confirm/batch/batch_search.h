// The search for the largest batch that fits the GPU. Like an inquiry, it follows from the runs
// alone.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "analyzer/edit/batch_option.h"
#include "confirm/plan/arm.h"
#include "confirm/run/run.h"

namespace cutriage::analyzer {
struct Evidence;
}

namespace cutriage::confirm {

struct BatchStart {
  analyzer::BatchOption option;
  std::uint64_t estimate = 0;  // of a size that fits; 0 if there is none
};

// For the evidence of a GPU OOM. None if the command has no batch that could be smaller.
std::optional<BatchStart> batch_start(const analyzer::Words& command,
                                      const analyzer::Evidence& evidence);

class BatchSearch {
 public:
  // `runs` must outlive this, and stay as they are.
  BatchSearch(BatchStart start, std::span<const Run> runs);

  [[nodiscard]] const BatchStart& start() const { return start_; }
  [[nodiscard]] std::uint64_t smallest_failed() const { return failed_; }
  // Below smallest_failed(), and in all of its runs. 0 if there is none.
  [[nodiscard]] std::uint64_t largest_survived() const { return survived_; }
  // The size that the runs say most about: that one, or else the last one tried.
  [[nodiscard]] std::uint64_t best() const;

  // None if the search is over.
  [[nodiscard]] std::optional<std::uint64_t> next() const;

  // Turns the experiment's arm into the one for that size.
  [[nodiscard]] Arm arm_for(std::uint64_t size, Arm arm) const;

 private:
  [[nodiscard]] std::uint64_t aim() const;
  [[nodiscard]] bool was_tried(std::uint64_t size) const;

  BatchStart start_;
  std::vector<const Run*> trials_;
  std::uint64_t failed_;
  std::uint64_t survived_ = 0;
  int other_failures_ = 0;
  bool is_stuck_ = false;
};

}  // namespace cutriage::confirm
