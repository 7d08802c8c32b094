#pragma once

#include <string>

#include "analyzer/readers/bytes/byte_stream.h"
#include "recording/files.h"

namespace cutriage::analyzer {

// For a reader that must seek. The file is in $TMPDIR, has no name, and takes no room for zeros.
// Throws, with `name`, if it cannot be written.
recording::Descriptor temporary_copy(ByteStream& stream, const std::string& name);

}  // namespace cutriage::analyzer
