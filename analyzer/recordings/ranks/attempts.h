// Splits a job's events by attempt: torchrun starts its workers again after a failure.
#pragma once

#include <map>
#include <vector>

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

// Leaves the events of the last attempt, and returns those of the earlier ones, oldest first.
// `restarts` is by pid, for the workers that were recorded. If the job has `succeeded`, every
// failure was followed by a restart.
std::vector<std::vector<Event>> take_earlier_attempts(std::vector<Event>& events,
                                                      const std::map<int, int>& restarts,
                                                      bool succeeded);

}  // namespace cutriage::analyzer
