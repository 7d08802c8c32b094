// Tensors by class over the steps, as a column for each step's peak.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "analyzer/reports/content/content.h"
#include "analyzer/reports/html/page.h"
#include "analyzer/reports/views/views.h"
#include "lib/text/escaping.h"
#include "lib/text/quantities.h"

namespace cutriage::analyzer::html {
namespace {

using recording::BytesByClass;
using recording::tensor_class_names;

constexpr std::size_t most_step_charts = 2;
// From the bottom up: what stays the same from step to step comes first.
constexpr std::array<std::size_t, recording::tensor_class_count> stacking_order{0, 2, 1, 5, 4, 3};

std::uint64_t total_of(const BytesByClass& bytes) {
  return std::accumulate(bytes.begin(), bytes.end(), std::uint64_t{0});
}

std::string step_column(const std::string& name, const BytesByClass& bytes, std::uint64_t top) {
  std::string boxes;
  std::string title;
  for (const std::size_t i : stacking_order) {
    if (bytes.at(i) == 0) continue;
    add_to_list(title, class_title(tensor_class_names.at(i)) + " " + size_text(bytes.at(i)));
    boxes += element("span", {{"class", tensor_class_names.at(i)},
                              {"style", "height:" + percent(share_of(bytes.at(i), top))}});
  }
  return element("div", {{"title", name + ": " + title}}, boxes);
}

std::string step_chart(const ProcessDevice& each, const Tensors& tensors, const Report& report) {
  std::uint64_t highest = tensors.allocated;
  for (const BytesByClass& point : tensors.history) highest = std::max(highest, total_of(point));
  const std::uint64_t capacity = each.device->capacity;
  const std::uint64_t top = capacity / 4 <= highest ? std::max(capacity, highest) : highest;
  std::string columns;
  for (std::size_t i = 0; i < tensors.history.size(); ++i) {
    const std::uint64_t first = (i * tensors.steps_in_a_point) + 1;
    const std::uint64_t last = std::min(first + tensors.steps_in_a_point, tensors.step) - 1;
    columns += step_column(
        last > first ? fmt::format("steps {} to {}", first, last) : fmt::format("step {}", first),
        tensors.history[i], top);
  }
  const std::string ending = tensors.ran_out ? "ran out" : "the end";
  columns += step_column(ending, tensors.bytes, top);
  std::string legend;
  for (const std::size_t i : stacking_order) {
    const char* name = tensor_class_names.at(i);
    legend += element("li", {{"class", name}}, html_text(class_title(name)));
  }
  const std::string facts = fmt::format("{} at the peak; the top is {}{}", size_text(tensors.peak),
                                        top == capacity ? "its capacity of " : "", size_text(top));
  const std::string axis =
      element("span", "step 1") + element("span", fmt::format("step {}: {}", tensors.step, ending));
  return element("figure",
                 caption(name_of(each, report), facts) +
                     element("div", {{"class", "steps"}, {"role", "img"}, {"aria-label", facts}},
                             columns) +
                     element("div", {{"class", "ends"}}, axis) +
                     element("ul", {{"class", "legend"}}, legend)) +
         "\n";
}

}  // namespace

std::string step_charts(const Report& report) {
  std::string charts;
  for (const ProcessDevice& each : telling_devices(report, most_step_charts)) {
    const auto& tensors = each.device->tensors;
    if (tensors && !tensors->history.empty()) charts += step_chart(each, *tensors, report);
  }
  return charts;
}

}  // namespace cutriage::analyzer::html
