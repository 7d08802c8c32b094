// Matches the lines at the end of a block on another thread, while the reader works from its start.
#pragma once

#include <atomic>
#include <cstddef>
#include <future>
#include <string_view>
#include <unordered_map>

#include "analyzer/logs/log_formats.h"

namespace cutriage::analyzer {

// It only saves time: the reader matches any line that it does not find here. So nothing is lost if
// no thread can start.
class MatchAhead {
 public:
  struct Matched {
    LineStarts starts;
    LineMatches matches;
  };

  // Both must outlive this, and no one else may use `formats`.
  MatchAhead(std::string_view block, LogFormats& formats);
  MatchAhead(const MatchAhead&) = delete;
  MatchAhead& operator=(const MatchAhead&) = delete;
  ~MatchAhead() { reached_ = block_.size(); }

  // The reader has come to this place in the block. Where the two meet, the other thread ends.
  void reach(const char* place);
  [[nodiscard]] const Matched* find(std::string_view line) const;

 private:
  void work(LogFormats& formats);

  std::string_view block_;
  std::atomic<std::size_t> reached_ = 0;
  std::atomic<std::size_t> claimed_;                // the other thread has all from here on
  std::unordered_map<std::size_t, Matched> lines_;  // by hash
  std::future<void> work_;                          // last, so that its thread ends first
};

}  // namespace cutriage::analyzer
