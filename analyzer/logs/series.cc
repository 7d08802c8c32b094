#include "analyzer/logs/series.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <numeric>
#include <span>

#include "analyzer/logs/lines/line.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t most_series = 256;
constexpr std::size_t most_values = 256;

double mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

// The share of pairs in which the later value is higher, less the share in which it is lower.
double trend_of(std::span<const double> values) {
  double balance = 0;
  double pairs = 0;
  for (std::size_t later = 1; later < values.size(); ++later) {
    for (const double earlier : values.first(later)) {
      balance += (values[later] > earlier ? 1 : 0) - (values[later] < earlier ? 1 : 0);
      ++pairs;
    }
  }
  return pairs == 0 ? 0 : balance / pairs;
}

}  // namespace

double usual_value(std::span<const double> values) {
  const std::span late = values.subspan(values.size() / 2);
  std::vector<double> sorted(late.begin(), late.end());
  std::ranges::sort(sorted);
  return sorted[(sorted.size() - 1) / 2];
}

void describe_trend(std::span<const double> values, Fields& fields) {
  const std::size_t edge = std::max<std::size_t>(values.size() / 10, 1);
  const double start = mean(values.first(edge));
  const double middle = mean(values.subspan((values.size() - edge) / 2, edge));
  const double end = mean(values.last(edge));
  double largest_step = 0;
  for (std::size_t i = 1; i < values.size(); ++i)
    largest_step = std::max(largest_step, values[i] - values[i - 1]);
  fields["lowest"] = std::ranges::min(values);
  fields["highest"] = std::ranges::max(values);
  fields["usual"] = usual_value(values);
  fields["trend"] = trend_of(values);
  fields["early_growth"] = middle - start;
  fields["late_growth"] = end - middle;
  fields["largest_step"] = largest_step;
}

void SeriesSet::add(Event sample, std::uint64_t weight) {
  const double value = number_of(sample, "value").value_or(NAN);
  if (!std::isfinite(value)) return;
  // The start of a line identifies its print statement; the rest may be a file's name or a bar.
  constexpr std::size_t compared_letters = 24;
  std::string letters;
  for (const char character : sample.quotes.front().text) {
    if (letters.size() < compared_letters &&
        std::isalpha(static_cast<unsigned char>(character)) != 0)
      letters += character;
  }
  const std::tuple key(sample.kind, sample.span.stream, shape_of(letters));
  if (series_.size() == most_series && !series_.contains(key)) {
    std::erase_if(series_, [](const auto& entry) { return entry.second.count == 1; });
    if (series_.size() == most_series) return;
  }

  Series& series = series_[key];
  series.last = value;
  series.last_line = sample.quotes.front();
  series.last_progress = number_of(sample, "progress").value_or(0);
  if (series.count == 0) series.first = std::move(sample);
  series.count += weight;
  while (series.values.size() * series.stride < series.count) {
    series.values.push_back(value);
    if (series.values.size() < most_values) continue;
    for (std::size_t i = 0; i < most_values / 2; ++i) series.values[i] = series.values[2 * i];
    series.values.resize(most_values / 2);
    series.stride *= 2;
  }
}

std::vector<Event> SeriesSet::take() {
  std::vector<Event> events;
  for (auto& [key, series] : series_) {
    Event& event = events.emplace_back(std::move(series.first));
    if (series.count > 1) event.quotes.push_back(series.last_line);
    if ((series.count - 1) % series.stride != 0) series.values.push_back(series.last);
    event.fields["samples"] = static_cast<double>(series.count);
    event.fields["last_value"] = series.last;
    event.fields["progress_spanned"] =
        series.last_progress - number_of(event, "progress").value_or(0);
    describe_trend(series.values, event.fields);
  }
  series_.clear();
  return events;
}

}  // namespace cutriage::analyzer
