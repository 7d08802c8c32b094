// Reads the cell outputs of a Jupyter notebook as a log.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "analyzer/bytes/byte_stream.h"

namespace cutriage::analyzer {

bool looks_like_notebook(std::string_view start);

// Takes some text, and its line in the file.
using NotebookText = std::function<void(std::string_view text, std::uint64_t line)>;

// Calls `start_cell` with the name of each cell that has output, such as "In[3]", and `take` with
// each piece of that output. False if the JSON is damaged; what came before has been taken.
bool read_notebook(ByteStream& stream, const NotebookText& start_cell, const NotebookText& take);

}  // namespace cutriage::analyzer
