// Learns a prefix that no rule knows from a log's own lines, and takes it off.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "analyzer/logs/lines/line_splitter.h"
#include "analyzer/logs/log_reader.h"
#include "lib/os/units.h"
#include "lib/text/regex.h"

namespace cutriage::analyzer {

// Passes a log on to a reader, without what nearly all kinds of line at its start begin with. That
// stays if a line means something with it that it does not mean without.
class PrefixRemover {
 public:
  static constexpr std::size_t sample_size = 256 * os::kib;

  // Learns from the first `sample_size` bytes of `start`, and feeds none of them.
  PrefixRemover(std::string_view start, LogFormats& formats, LogReader& reader);
  PrefixRemover(const PrefixRemover&) = delete;
  PrefixRemover& operator=(const PrefixRemover&) = delete;

  [[nodiscard]] bool has_learned() const { return prefix_ != nullptr; }

  void feed(std::string_view bytes);
  // Passes on a last line that has no end.
  void finish();

 private:
  void end_lines_before(std::uint64_t number);
  void add_line(const RawLine& line);

  LogFormats* formats_;
  LogReader* reader_;
  std::unique_ptr<RE2> prefix_;
  bool is_outermost_ = false;  // else it follows the known prefixes
  LineSplitter splitter_;
  std::string lines_;
  std::uint64_t number_ = 1;
};

}  // namespace cutriage::analyzer
