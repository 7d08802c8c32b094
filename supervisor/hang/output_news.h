// Tells output that says something new from output that repeats itself.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace cutriage::supervisor::hang {

// In rising order. Clock times, durations and rates are never news.
enum class News : std::uint8_t {
  none,
  redraw,  // a progress bar, at the same step
  repeat,  // a line that was seen before, perhaps with other measurements
  count,   // such a line, with a number that keeps rising: items done, or only heartbeats
  fresh,   // new words, or another step
};

class OutputNews {
 public:
  // `text` is what a stream has gained.
  News read(std::string_view text);

 private:
  struct Integer {
    std::uint64_t last = 0;
    std::uint64_t rises = 0;
    std::uint64_t falls = 0;
  };
  struct Line {
    std::string steps;
    std::vector<Integer> integers;
  };

  News read_line(std::string text, bool is_redrawn);

  std::map<std::string, Line> lines_;  // by their letters
};

}  // namespace cutriage::supervisor::hang
