// Compressed files and archives, read as a stream through libarchive.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "analyzer/bytes/byte_stream.h"

namespace cutriage::analyzer {

// gz, bz2, xz, zst, lz4, zip or tar.
bool looks_packed(std::string_view start);

// Calls `take` for each regular file, with its path in the archive; for a file that is only
// compressed, once with an empty path. A member's stream ends where its data is damaged. Returns
// libarchive's description of the damage, or an empty string.
std::string read_archive(
    ByteStream& stream,
    const std::function<void(const std::string& path, ByteStream& content)>& take);

}  // namespace cutriage::analyzer
