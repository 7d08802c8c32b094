// The dumps of PyTorch's Flight Recorder, one for each rank, as a pickle or as JSON.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "analyzer/bytes/byte_stream.h"
#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

// A launcher often kills ranks while they write their dumps. The evidence notes whose dump it was.
struct CutDump : std::runtime_error {
  using std::runtime_error::runtime_error;
};

bool looks_like_flight_record(std::string_view start);

// The rank comes from the end of `name`, since a dump does not hold it. Throws, naming the dump, if
// it cannot be read.
void read_flight_record(ByteStream& stream, const std::string& name, Evidence& evidence);

}  // namespace cutriage::analyzer
