// Compressed files and archives, read as a stream through libarchive.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "analyzer/bytes/byte_stream.h"

namespace cutriage::analyzer {

// gz, bz2, xz, zst, lz4, zip or tar.
bool looks_packed(std::string_view start);

// Calls `take` for each regular file, with its path in the archive; for a file that is only
// compressed, once with an empty path. Where the data is damaged, the member's stream ends there,
// and what was wrong is returned. Empty if all was well.
std::string read_archive(
    ByteStream& stream,
    const std::function<void(const std::string& path, ByteStream& content)>& take);

}  // namespace cutriage::analyzer
