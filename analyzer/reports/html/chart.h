// Bytes over time. The lines are SVG, which stretches; the labels are HTML, which stays legible.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer::html {

struct Series {
  std::string name;
  std::vector<MemoryPoint> points;
  bool is_stepped = false;  // each value holds until the next
};

struct Chart {
  std::string title;
  std::vector<Series> series;  // the first is filled
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;
  std::uint64_t limit = 0;  // 0 for none
  std::string limit_name;
  bool was_reached = false;     // else a limit far above the data is named and not drawn
  std::uint64_t moment_ns = 0;  // of the failure; 0 for none
  std::string moment_name;
};

inline std::uint64_t most_of(const std::vector<MemoryPoint>& points) {
  return points.empty() ? 0 : std::ranges::max(points, {}, &MemoryPoint::bytes).bytes;
}

std::string draw(const Chart& chart);

}  // namespace cutriage::analyzer::html
