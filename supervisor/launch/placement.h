// Works out which job a supervisor belongs to. All supervisors of a job derive the same name
// without communicating.
#pragma once

#include <string>
#include <vector>

#include "lib/recording/format/placement.h"
#include "lib/recording/reader/rank.h"

namespace cutriage::supervisor {

recording::Variables own_variables();

recording::Placement placement_of(const recording::Variables& variables,
                                  const std::vector<std::string>& command, const std::string& host);

}  // namespace cutriage::supervisor
