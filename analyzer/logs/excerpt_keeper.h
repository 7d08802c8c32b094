// Keeps the lines of a log that a report may show, in bounded memory. A pipe cannot be read again.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "analyzer/logs/lines/line.h"
#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

class ExcerptKeeper {
 public:
  // A line is significant if it matches a message or starts a block.
  void add(const RawLine& line, bool is_significant);

  // The lines near the quotes of these events, and the last ones.
  std::vector<LogLine> take(const std::vector<Event>& events);

 private:
  void keep_recent();

  std::array<LogLine, lines_before_evidence + 1> recent_;  // a ring
  std::size_t seen_ = 0;
  std::size_t unkept_ = 0;
  std::size_t still_to_keep_ = 0;
  std::vector<LogLine> kept_;
};

}  // namespace cutriage::analyzer
