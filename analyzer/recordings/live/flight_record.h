// What one Flight Recorder dump says of its rank.
#pragma once

#include <cstddef>

#include "analyzer/bytes/plain_data.h"
#include "analyzer/model/live_stacks.h"

namespace cutriage::analyzer {

// Adds the dump's groups, calls and stacks to `live_stacks`. `size` is that of the file.
FlightRecord flight_record_of(const PlainData& data, std::size_t size, int rank,
                              LiveStacks& live_stacks);

}  // namespace cutriage::analyzer
