// Copies of piped or unpacked input in the temporary folder, for readers that need a real file.
#pragma once

#include <string>
#include <system_error>

#include "analyzer/bytes/byte_stream.h"
#include "lib/os/files.h"

namespace cutriage::analyzer {

// The file has no name, and takes no room for zeros. Throws if it cannot be written.
os::Descriptor temporary_copy(ByteStream& stream, const std::string& name);

// Throws an error that names the input and TMPDIR.
[[noreturn]] void throw_cannot_copy(const std::string& name, std::error_code reason);

}  // namespace cutriage::analyzer
