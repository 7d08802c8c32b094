#pragma once

#include <string>

#include "analyzer/bytes/byte_stream.h"
#include "lib/os/files.h"

namespace cutriage::analyzer {

// For a reader that must seek. The file is in $TMPDIR, has no name, and takes no room for zeros.
// Throws, with `name`, if it cannot be written.
os::Descriptor temporary_copy(ByteStream& stream, const std::string& name);

}  // namespace cutriage::analyzer
