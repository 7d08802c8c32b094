#pragma once

#include <string_view>

#include "analyzer/bytes/byte_stream.h"

namespace cutriage::analyzer {

// The stream as UTF-8 with no byte order mark, if it is UTF-16 or UTF-32. Any other bytes pass as
// they are. `stream` must outlive the result.
ByteStream as_utf8(ByteStream& stream);

bool looks_binary(std::string_view start);

}  // namespace cutriage::analyzer
