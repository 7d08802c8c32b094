#include "analyzer/reports/html/chart.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/reports/html/page.h"
#include "lib/os/units.h"
#include "lib/text/escaping.h"
#include "lib/text/quantities.h"

namespace cutriage::analyzer::html {
namespace {

constexpr std::uint64_t most_ticks = 4;
constexpr std::uint64_t highest_value = std::uint64_t{1} << 60U;  // caps a damaged recording
constexpr double drawing_size = 1000;

std::uint64_t peak_of(const Series& series) {
  return std::min(most_of(series.points), highest_value);
}

std::uint64_t time_step(std::uint64_t span) {
  using os::second;
  for (std::uint64_t power = 1; power < second; power *= 10) {
    for (const std::uint64_t step : {power, 2 * power, 5 * power}) {
      if (span / step <= most_ticks) return step;
    }
  }
  for (const std::uint64_t seconds :
       {1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 10800, 21600, 43200}) {
    if (span / (seconds * second) <= most_ticks) return seconds * second;
  }
  std::uint64_t step = 86400 * second;
  while (span / step > most_ticks) step *= 2;
  return step;
}

class Plot {
 public:
  explicit Plot(const Chart& chart)
      : chart_(&chart), span_(std::max<std::uint64_t>(chart.end_ns - chart.start_ns, 1)) {
    for (const Series& series : chart.series) top_ = std::max(top_, peak_of(series));
    shows_limit_ = chart.limit != 0 && chart.limit <= highest_value &&
                   (chart.was_reached || chart.limit / 8 <= top_);
    if (shows_limit_) top_ = std::max(top_, chart.limit);
    top_ += top_ / 16;
  }

  [[nodiscard]] bool shows_limit() const { return shows_limit_; }

  [[nodiscard]] std::string markup() const {
    std::string paths;
    for (std::size_t i = 0; i < chart_->series.size(); ++i) paths += path_of(chart_->series[i], i);
    std::string text =
        ticks() +
        element("svg", {{"viewBox", "0 0 1000 1000"}, {"preserveAspectRatio", "none"}}, paths);
    if (shows_limit_) text += mark("limit", "bottom", y(chart_->limit), chart_->limit_name);
    if (chart_->moment_ns != 0) {
      const double at = x(chart_->moment_ns);
      text += mark(at < 0.4 ? "moment early" : "moment", "left", at, chart_->moment_name);
    }
    return text;
  }

 private:
  [[nodiscard]] double x(std::uint64_t time_ns) const {
    return share_of(time_ns - std::min(time_ns, chart_->start_ns), span_);
  }
  [[nodiscard]] double y(std::uint64_t bytes) const { return share_of(bytes, top_); }

  static std::string mark(const std::string& kind, const std::string& side, double share,
                          const std::string& label) {
    return element("div", {{"class", kind}, {"style", side + ":" + percent(share)}},
                   element("span", html_text(label)));
  }

  static std::string coordinate(double share) {
    return fmt::to_string(static_cast<int>(share * drawing_size));
  }

  [[nodiscard]] std::string ticks() const {
    std::string text;
    std::uint64_t size_step = 1;
    while (top_ / size_step > most_ticks) size_step *= 2;
    for (std::uint64_t bytes = 0; bytes <= top_; bytes += size_step)
      text += mark("level", "bottom", y(bytes), bytes == 0 ? "0" : size_text(bytes));
    const std::uint64_t step = time_step(span_);
    for (std::uint64_t i = 0; i <= span_ / step; ++i)
      text += mark("tick", "left", share_of(i * step, span_), duration_text(i * step));
    return text;
  }

  [[nodiscard]] std::string path_of(const Series& series, std::size_t number) const {
    std::string line;
    for (const MemoryPoint& point : series.points) {
      const bool is_step = series.is_stepped && !line.empty();
      line.append(line.empty() ? "M" : is_step ? "H" : "L").append(coordinate(x(point.time_ns)));
      line.append(is_step ? "V" : " ").append(coordinate(1 - y(point.bytes)));
    }
    if (line.empty()) return "";
    const std::string area = line + "V1000H" + coordinate(x(series.points.front().time_ns)) + "Z";
    return (number == 0 ? element("path", {{"class", "area"}, {"d", area}}) : "") +
           element("path", {{"class", fmt::format("line s{}", number)}, {"d", line}});
  }

  const Chart* chart_;
  std::uint64_t span_;
  std::uint64_t top_ = 1;
  bool shows_limit_ = false;
};

}  // namespace

std::string draw(const Chart& chart) {
  if (chart.series.empty() || chart.series.front().points.size() < 2) return "";
  const Plot plot(chart);
  std::string facts = "peak " + size_text(peak_of(chart.series.front()));
  if (chart.limit != 0 && !plot.shows_limit()) facts += ", far below the " + chart.limit_name;
  std::string legend;
  for (std::size_t i = 0; i < chart.series.size(); ++i)
    legend += element("li", {{"class", fmt::format("s{}", i)}}, html_text(chart.series[i].name));
  std::string spoken =
      chart.title + " over " + duration_text(chart.end_ns - chart.start_ns) + ": " + facts;
  if (plot.shows_limit()) spoken += ", " + chart.limit_name;
  return element("figure",
                 caption(chart.title, facts) +
                     element("div", {{"class", "plot"}, {"role", "img"}, {"aria-label", spoken}},
                             plot.markup()) +
                     element("ul", {{"class", "legend"}}, legend)) +
         "\n";
}

}  // namespace cutriage::analyzer::html
