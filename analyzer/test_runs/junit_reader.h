// JUnit XML, as pytest, CTest and GoogleTest write it.
#pragma once

#include <string>
#include <string_view>

#include "analyzer/bytes/byte_stream.h"
#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

class LogFormats;

bool looks_like_junit(std::string_view start);

// Adds the failed tests. A file that is damaged after a failed test adds a note. Any other damage
// throws, since the file would pass for a success.
void read_junit(ByteStream& text, const std::string& name, LogFormats& formats, Evidence& evidence);

}  // namespace cutriage::analyzer
