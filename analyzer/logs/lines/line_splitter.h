// Cuts a stream of bytes into lines, as a terminal would have shown them.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "analyzer/logs/lines/line.h"

namespace cutriage::analyzer {

// Of a longer line, both ends are read and the middle is not.
inline constexpr std::size_t longest_line = std::size_t{64} * 1024;

class LineSplitter {
 public:
  // The parts of a line that carriage returns separate come one by one, with the same number.
  // Escape sequences and NULs are removed, but for `nested_bar_mark`.
  explicit LineSplitter(std::function<void(const RawLine&)> take) : take_(std::move(take)) {}

  void feed(std::string_view bytes);
  void finish();

  // The number of the line that comes next. skip_line() counts a line that is not fed.
  [[nodiscard]] std::uint64_t next_number() const { return number_; }
  void skip_line() { ++number_; }

  // The first line that was too long, or 0.
  [[nodiscard]] std::uint64_t first_cut_line() const { return first_cut_line_; }

 private:
  void hold(std::string_view part);
  void emit(std::string_view text);

  std::function<void(const RawLine&)> take_;
  std::string held_;
  std::string cleaned_;
  std::uint64_t number_ = 1;
  std::uint64_t first_cut_line_ = 0;
  bool after_return_ = false;
};

}  // namespace cutriage::analyzer
