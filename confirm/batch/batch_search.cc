#include "confirm/batch/batch_search.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "analyzer/model/event_fields.h"
#include "lib/text/strings.h"

namespace cutriage::confirm {
namespace {

// The search ends once the two sizes are adjacent, or this part of the smaller apart.
constexpr std::uint64_t size_precision = 32;
// The estimate is seldom wrong by more than this part of it.
constexpr std::uint64_t estimate_precision = 8;
constexpr int most_other_failures = 3;
constexpr std::size_t most_halvings = 3;

struct BatchEstimate {
  double size = 0;
  bool for_evaluation = false;
};

// Of several processes, the one with the least room decides.
BatchEstimate estimate_in(const analyzer::Evidence& evidence) {
  std::optional<BatchEstimate> least;
  for (const analyzer::Event& event : evidence.events) {
    if (event.kind != "gpu_tensors") continue;
    const double size =
        analyzer::number_of(event, "fitting_batch")
            .value_or(analyzer::number_of(event, "batch_to_try").value_or(HUGE_VAL));
    if (least && least->size <= size) continue;
    least = {size, is_one_of(analyzer::text_field(event, "phase"), {"evaluation", "generation"})};
  }
  return least.value_or(BatchEstimate());
}

bool ran_out(const Run& run) {
  return run.ending == Ending::failed && run.failure.error == "gpu-oom";
}

}  // namespace

std::optional<BatchStart> batch_start(const analyzer::Words& command,
                                      const analyzer::Evidence& evidence) {
  const BatchEstimate estimate = estimate_in(evidence);
  for (const bool is_estimated : {true, false}) {
    const auto option = analyzer::batch_option_of(command, is_estimated == estimate.for_evaluation);
    if (!option || option->size == 1) continue;
    const bool helps =
        is_estimated && estimate.size >= 1 && estimate.size < static_cast<double>(option->size);
    return BatchStart{*option, helps ? static_cast<std::uint64_t>(estimate.size) : 0};
  }
  return std::nullopt;
}

BatchSearch::BatchSearch(BatchStart start, std::span<const Run> runs)
    : start_(std::move(start)), failed_(start_.option.size) {
  std::set<std::uint64_t> spoiled;
  for (const Run& run : runs) {
    // A joint arm has other changes too.
    if (run.batch_size == 0 || run.arm != arm_for(run.batch_size, {}).name) continue;
    trials_.push_back(&run);
    if (has_survived(run)) continue;
    spoiled.insert(run.batch_size);
    if (ran_out(run)) {
      failed_ = std::min(failed_, run.batch_size);
    } else if (run.ending == Ending::failed) {
      ++other_failures_;
    } else {
      is_stuck_ = true;  // other sizes would time out or leak as well
    }
  }
  for (const Run* run : trials_) {
    if (run->batch_size < failed_ && !spoiled.contains(run->batch_size))
      survived_ = std::max(survived_, run->batch_size);
  }
}

std::uint64_t BatchSearch::best() const {
  if (survived_ != 0) return survived_;
  return trials_.empty() ? aim() : trials_.back()->batch_size;
}

bool BatchSearch::was_tried(std::uint64_t size) const {
  return std::ranges::find(trials_, size, &Run::batch_size) != trials_.end();
}

std::uint64_t BatchSearch::aim() const {
  const std::uint64_t estimate = start_.estimate;
  const std::uint64_t error = std::max<std::uint64_t>(estimate / estimate_precision, 1);
  const std::uint64_t middle = survived_ + ((failed_ - survived_) / 2);
  if (estimate != 0 && trials_.empty()) return estimate;
  if (estimate != 0 && survived_ == estimate) return std::min(estimate + error, middle);
  if (failed_ == estimate) return std::max(estimate - error, middle);
  // If not even one sample fits, no more sizes need be tried.
  if (survived_ == 0 && trials_.size() >= most_halvings) return 1;
  if (survived_ != 0 && failed_ / survived_ > 4)
    return std::llround(std::sqrt(static_cast<double>(survived_) * static_cast<double>(failed_)));
  return middle;
}

std::optional<std::uint64_t> BatchSearch::next() const {
  const bool is_close =
      failed_ - survived_ <= std::max<std::uint64_t>(survived_ / size_precision, 1);
  if (is_close || is_stuck_ || other_failures_ >= most_other_failures) return std::nullopt;
  if (other_failures_ == 0) return aim();
  // The job refuses some sizes, as Megatron does those that do not divide its global batch. A
  // divisor of the size that it took is safe.
  constexpr std::uint64_t most_parts = 4096;
  const std::uint64_t original = start_.option.size;
  for (std::uint64_t parts = 2; parts <= std::min(original, most_parts); ++parts) {
    const std::uint64_t size = original / parts;
    if (original % parts == 0 && size > survived_ && size < failed_ && !was_tried(size))
      return size;
  }
  return std::nullopt;
}

Arm BatchSearch::arm_for(std::uint64_t size, Arm arm) const {
  const analyzer::Change change{.old_words = start_.option.words,
                                .new_words = with_batch_size(start_.option, size)};
  // Unlike the name of a --try that makes the same change.
  arm.name = join(change.new_words);
  arm.changes = {change};
  arm.batch_size = size;
  // Each size that is put to the test is another chance of a false confirmation. So each gets a
  // quarter of the share of the one before, and all together no more than one arm's.
  std::set<std::uint64_t> tested;
  for (const Run* run : trials_) {
    if (!run->tickets.empty() && run->batch_size != size) tested.insert(run->batch_size);
  }
  arm.part_of_share = 0.75 * std::pow(0.25, tested.size());
  return arm;
}

}  // namespace cutriage::confirm
