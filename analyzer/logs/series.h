// Follows a number that a log prints again and again, in bounded memory.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

// One series is the `value` of one kind of event, from one statement of one process.
class SeriesSet {
 public:
  // How many lines the nth line of a message stands for; 0 to skip it. The first 4096 are all read,
  // then ever fewer, at irregular intervals: a fixed interval could always miss the same rank.
  [[nodiscard]] std::uint64_t weight_of(std::uint64_t occurrence) const {
    constexpr std::uint64_t read_in_full = 4096;
    constexpr std::uint64_t scatter = 0x9e3779b97f4a7c15;
    if (occurrence <= read_in_full) return 1;
    // Each doubling of the log then gives each series a few dozen samples.
    const auto density_bits = std::bit_width(std::max<std::uint64_t>(32 * series_.size(), 256) - 1);
    const std::uint64_t period = std::uint64_t{1} << std::bit_width(occurrence >> density_bits);
    return (((occurrence * scatter) >> 32U) & (period - 1)) == 0 ? period : 0;
  }

  void add(Event sample, std::uint64_t weight);

  // An event for each series, placed at its first line, with the fields of rules/series.yaml.
  std::vector<Event> take();

 private:
  struct Series {
    Event first;
    Quote last_line;
    double last = 0;
    double last_progress = 0;
    std::vector<double> values;  // of every stride-th line
    std::uint64_t stride = 1;
    std::uint64_t count = 0;
  };

  std::map<std::tuple<std::string, std::size_t, std::uint64_t>, Series> series_;
};

// The median of the later half, of at least one value.
double usual_value(std::span<const double> values);

// Adds lowest, highest, usual, trend, early_growth, late_growth and largest_step.
void describe_trend(std::span<const double> values, Fields& fields);

}  // namespace cutriage::analyzer
