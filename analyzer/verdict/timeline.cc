#include "analyzer/verdict/timeline.h"

#include <algorithm>

namespace cutriage::analyzer {
namespace {

double unplaced_work(const Event& event) {
  return number_of(event, "progress_unplaced").value_or(0);
}

}  // namespace

double work_after(const Event& event) { return number_of(event, "progress_after").value_or(0); }

double work_between(const Event& earlier, double after_earlier, const Event& later,
                    double after_later) {
  const double doubtful = are_in_one_log(earlier, later) ? 0 : unplaced_work(later);
  return std::max(after_earlier - after_later - doubtful, 0.0);
}

double most_work_between(const Event& earlier, const Event& later) {
  return work_after(earlier) + unplaced_work(earlier) - work_after(later);
}

bool are_in_one_log(const Event& a, const Event& b) {
  return quote_of(a).line != 0 && quote_of(b).line != 0 && quote_of(a).source == quote_of(b).source;
}

bool is_before(const Event& earlier, const Event& later) {
  if (are_in_one_log(earlier, later)) return quote_of(earlier).line < quote_of(later).line;
  if (later.kind == "job") return earlier.kind != "job";
  const auto first = number_of(earlier, "seen_at");
  const auto second = number_of(later, "seen_at");
  return first && second && *first < *second;
}

bool may_be_one_process(const Origin& a, const Origin& b) {
  return (!a.rank || !b.rank || a.rank == b.rank) && (!a.pid || !b.pid || a.pid == b.pid);
}

}  // namespace cutriage::analyzer
