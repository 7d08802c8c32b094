// Mends a short paste in which one message was wrapped, so that no other line shows the width.
#pragma once

#include <string_view>

#include "analyzer/logs/log_reader.h"

namespace cutriage::analyzer {

// Joins rows where that gives a message that neither row has. If there are none, feeds nothing and
// returns false.
bool feed_with_message_rejoined(std::string_view log, LogFormats& formats, LogReader& reader);

}  // namespace cutriage::analyzer
