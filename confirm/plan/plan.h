// The variants to run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/verdict/leads.h"
#include "confirm/batch/batch_search.h"
#include "confirm/plan/arm.h"

namespace cutriage::confirm {

struct Plan {
  std::vector<Arm> arms;  // likeliest first, and the user's own before all
  std::vector<analyzer::UntestedSuspect> untested;
  std::optional<BatchStart> batch;  // if an arm has a batch size
};

// Throws std::invalid_argument for a try that is malformed, or that changes nothing.
Plan make_plan(const analyzer::Invocation& invocation, const std::vector<std::string>& tries,
               const analyzer::Leads& leads, const std::optional<BatchStart>& batch);

}  // namespace cutriage::confirm
