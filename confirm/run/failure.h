// Whether two runs failed in the same way.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "confirm/run/run.h"

namespace cutriage::analyzer {
struct Diagnosis;
struct Event;
}  // namespace cutriage::analyzer

namespace cutriage::confirm {

// `event` is the one that the diagnosis explains. `errors` is the end of the job's standard error.
Failure failure_of(const analyzer::Event& event, const analyzer::Diagnosis& diagnosis,
                   std::string_view errors);

// Frames whose origin has one of the patterns are left out of both.
bool is_same_failure(const Failure& one, const Failure& other,
                     const std::vector<std::string>& ignored_frames);

}  // namespace cutriage::confirm
