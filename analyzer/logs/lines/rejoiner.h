// Joins lines that a terminal or a tool has broken at a fixed width.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <string>

#include "analyzer/logs/lines/line.h"
#include "analyzer/logs/lines/prefixes.h"

namespace cutriage::analyzer {

// A line is taken for broken if none near it is wider, its width is no accident, and what follows
// does not look like the start of a line.
class Rejoiner {
 public:
  static constexpr std::size_t reach = 8;  // how many lines on each side count as near

  Rejoiner(Prefixes& prefixes, std::function<void(const RawLine&)> take)
      : prefixes_(&prefixes), take_(std::move(take)) {}

  // Lines come out a few calls later.
  void read(const RawLine& line);
  // Passes on all held lines. More lines may follow, and do not count as near the earlier ones.
  void finish();

 private:
  struct Held {
    std::string text;
    std::uint64_t number = 0;
    std::size_t width = 0;
  };

  Held& at(std::size_t position) { return window_[position % window_.size()]; }
  bool fills_its_row(std::size_t position);
  void pass_on(std::size_t position);

  Prefixes* prefixes_;
  std::function<void(const RawLine&)> take_;
  std::array<Held, 4 * reach> window_;
  std::size_t count_ = 0;
  Held joined_;  // the pieces so far, while a line is being joined
  std::size_t repeated_prefix_ = 0;
};

}  // namespace cutriage::analyzer
