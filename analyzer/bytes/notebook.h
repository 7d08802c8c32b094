// Reads the cell outputs of a Jupyter notebook as a log, and skips the cells' code.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "analyzer/bytes/byte_stream.h"

namespace cutriage::analyzer {

bool looks_like_notebook(std::string_view start);

// Calls `take` with each piece of output and its line in the file. False if the JSON is damaged;
// what came before the damage has been taken.
bool read_notebook(ByteStream& stream,
                   const std::function<void(std::string_view text, std::uint64_t line)>& take);

}  // namespace cutriage::analyzer
