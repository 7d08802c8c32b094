// Finds the lines of a log that no pattern can know: where it starts over, and the last ones that
// look like errors.
#pragma once

#include <cstdint>
#include <deque>
#include <unordered_map>
#include <vector>

#include "analyzer/logs/log_formats.h"

namespace cutriage::analyzer {

// A program prints the same first lines each time that it starts.
class OpeningLines {
 public:
  // Whether the line repeats one of the log's first lines, as the first to do so since a message.
  // `text` is the line without its prefixes.
  bool is_repeated_by(std::string_view text, const LineMatches& matches);

 private:
  std::vector<std::uint64_t> shapes_;
  std::size_t candidates_ = 0;
  std::size_t lines_to_watch_ = 0;
};

class AlarmingLines {
 public:
  // The event quotes the line, and has its `progress`.
  void add(Event event);
  // The last few, without those whose like was also printed before some progress.
  std::vector<Event> take();

 private:
  std::deque<Event> last_;
  std::unordered_map<std::uint64_t, double> first_seen_;  // the progress, by shape
};

}  // namespace cutriage::analyzer
