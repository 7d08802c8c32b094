// The shape of a history of memory, as fields of an event: see rules/host-memory.yaml.
#pragma once

#include <cstdint>
#include <vector>

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

using History = std::vector<MemoryPoint>;  // oldest first

// The bytes of the last point up to that time; 0 before the first.
double bytes_at(const History& history, std::uint64_t time_ns);

// The time since which the job has had almost no headroom; else `end_ns`. Linux may leave it
// thrashing there for far longer than it took to get there.
std::uint64_t end_of_work(const History& headroom, std::uint64_t end_ns);

// Describes the growth from `start_ns` to the last point, and returns the middle of that time. A
// job crawls once Linux evicts its code to make room, so the time with little `headroom` is left
// out.
std::uint64_t describe_growth(const History& history, std::uint64_t start_ns,
                              const History& headroom, Fields& fields);

}  // namespace cutriage::analyzer
