// Turns the bytes of a file into UTF-8 by its byte-order mark, and tells text from binary data.
#pragma once

#include <string_view>

#include "analyzer/bytes/byte_stream.h"

namespace cutriage::analyzer {

// Drops a byte-order mark, and converts from the UTF-16 or UTF-32 that the mark names. A stream
// without a mark passes unchanged. `stream` must outlive the result.
ByteStream as_utf8(ByteStream& stream);

bool looks_binary(std::string_view start);

// iconv's name for the UTF-16 that would turn `start` into mostly ASCII text, or null. Only for the
// error message: a file is never read by this guess.
const char* unmarked_utf16(std::string_view start);

}  // namespace cutriage::analyzer
