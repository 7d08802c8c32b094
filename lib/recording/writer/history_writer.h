// Keeps the history of a run of any length in a fixed number of moments, spread about evenly.
// Nothing is ever moved, so a kill costs at most the moment being written. Signal-safe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace cutriage::recording {

// `times` are in no order, with 0 for a free slot. Returns the index of a free slot, or else of the
// time whose removal leaves the smallest gap once `now` is added. The earliest time always stays.
std::size_t moment_to_replace(std::span<const std::uint64_t> times, std::uint64_t now);

}  // namespace cutriage::recording
