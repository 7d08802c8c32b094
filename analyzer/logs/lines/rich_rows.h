// rich's logging handler wraps a message within a column, between its level and its source file.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace cutriage::analyzer {

// Where the message starts, if this is the first row of such a record; else 0.
std::size_t rich_indent(std::string_view row);

// Appends `row` to `record`, and returns true, if it goes on with that record's message.
bool join_rich_row(std::string& record, std::string_view row);

}  // namespace cutriage::analyzer
