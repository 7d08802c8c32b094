#include "analyzer/readers/host/growth.h"

#include <algorithm>
#include <array>

#include "analyzer/readers/series.h"

namespace cutriage::analyzer {

double bytes_at(const History& history, std::uint64_t time_ns) {
  const auto later = std::ranges::upper_bound(history, time_ns, {}, &MemoryPoint::time_ns);
  return later == history.begin() ? 0 : static_cast<double>(std::prev(later)->bytes);
}

void describe_growth(const History& history, std::uint64_t start_ns, Fields& fields) {
  if (history.empty() || history.back().time_ns <= start_ns) return;
  const std::uint64_t length = history.back().time_ns - start_ns;
  std::array<double, 21> values{};
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t steps_left = values.size() - 1 - i;
    values[i] =
        bytes_at(history, history.back().time_ns - (length / (values.size() - 1) * steps_left));
  }
  describe_trend(values, fields);
  fields["seconds"] = static_cast<double>(length) / 1e9;
  fields["growth"] = values.back() - values.front();
}

}  // namespace cutriage::analyzer
