#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analyzer/evidence/evidence.h"

namespace cutriage::analyzer {

struct TimedEvent {
  std::uint64_t time_ns;
  Event event;
};

struct RecordedProcess {
  recording::Process process;
  recording::ProcessStacks stacks;
  std::string source;
};

// The crashes, refusals, CUDA errors and exit of one process. `job_end_ns` stands in for the end of
// a process that did not record its own; 0 if that is not known either.
std::vector<TimedEvent> events_of(const RecordedProcess& recorded, std::uint64_t job_end_ns);

Process process_of(const RecordedProcess& recorded);

}  // namespace cutriage::analyzer
