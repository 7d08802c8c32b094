// Skips the routine lines of a long log: the few statements that repeat with other numbers and ids.
// Once such a line has matched nothing significant, its repeats are recognized by a hash.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/logs/log_formats.h"

namespace cutriage::analyzer {

class RoutineLines {
 public:
  struct Known {
    std::string_view line;  // with the newline or carriage return that ends it
    std::uint8_t kind;
  };

  void learn(std::string_view line, std::size_t prefix_length, const LineMatches& matches,
             LogFormats& formats);

  // The bytes must outlive the calls that follow.
  void start(std::string_view bytes);
  // The routine lines from here on, which may be none. Valid until the next call.
  const std::vector<Known>& take_routine();
  // The next line, routine or not, or as much of it as the bytes hold.
  std::string_view take_line();
  [[nodiscard]] const LineMatches& matches_of(const Known& line) const { return kinds_[line.kind]; }
  [[nodiscard]] bool is_done() const { return at_ == bytes_.size(); }

 private:
  std::uint64_t& slot_for(std::uint64_t key);

  // The upper bits of a line's hash, and its place in `kinds_` or its count so far; 0 for a free
  // slot.
  std::vector<std::uint64_t> slots_;
  std::size_t used_ = 0;
  std::vector<LineMatches> kinds_;

  std::string_view bytes_;
  std::string zeroed_;
  std::string zeroed_line_;
  std::size_t at_ = 0;
  std::vector<Known> run_;
};

}  // namespace cutriage::analyzer
