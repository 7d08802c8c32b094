// Learns a prefix that no rule knows from a log's own lines, and takes it off.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "analyzer/bytes/byte_stream.h"
#include "analyzer/logs/log_reader.h"
#include "lib/text/regex.h"

namespace cutriage::analyzer {

struct LearnedPrefix {
  std::unique_ptr<RE2> pattern;
  bool is_outermost = false;  // else it follows the known prefixes
};

// What nearly all kinds of line in `start` begin with. None if a line means something with it that
// it does not mean without.
std::optional<LearnedPrefix> learn_prefix(std::string_view start, LogFormats& formats);

void feed_without_prefix(ByteStream& text, const LearnedPrefix& prefix, LogFormats& formats,
                         LogReader& reader);

}  // namespace cutriage::analyzer
