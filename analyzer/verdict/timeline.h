// The order of two events, and the work that the job did between them.
#pragma once

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

// Amounts of work, in lines of progress.
inline constexpr double few_lines = 3;    // more than a redrawn bar, or another rank's last step
inline constexpr double many_lines = 50;  // more than other ranks do before they notice
inline constexpr double buffered_lines = 500;  // what a process may flush as it exits

double work_after(const Event& event);

// The work that surely lies between the two, given how much of it follows each.
double work_between(const Event& earlier, double after_earlier, const Event& later,
                    double after_later);
inline double work_between(const Event& earlier, const Event& later) {
  return work_between(earlier, work_after(earlier), later, work_after(later));
}
// With the work of other streams whose place is not known.
double most_work_between(const Event& earlier, const Event& later);

bool are_in_one_log(const Event& a, const Event& b);
// False also where the order is not known.
bool is_before(const Event& earlier, const Event& later);

bool may_be_one_process(const Origin& a, const Origin& b);

}  // namespace cutriage::analyzer
