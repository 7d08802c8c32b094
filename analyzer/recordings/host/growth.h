// The shape of a history of memory, as fields of an event: see rules/host-memory.yaml.
#pragma once

#include <cstdint>
#include <vector>

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

using History = std::vector<MemoryPoint>;  // oldest first

// What the last point up to that time says; 0 before the first.
double bytes_at(const History& history, std::uint64_t time_ns);

// Since when the job has had next to no headroom; else `end_ns`. The kernel may leave it thrashing
// there for far longer than it took to get there.
std::uint64_t end_of_work(const History& headroom, std::uint64_t end_ns);

// From `start_ns` to the last point, and returns the middle of that time. A job crawls once the
// kernel has to evict its code to make room, so the last of its `headroom` is left out.
std::uint64_t describe_growth(const History& history, std::uint64_t start_ns,
                              const History& headroom, Fields& fields);

}  // namespace cutriage::analyzer
