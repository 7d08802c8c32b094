// Takes off what a container runtime or a web page has put around a line's text.
#pragma once

#include <functional>
#include <string>

#include "analyzer/logs/lines/line_splitter.h"

namespace cutriage::analyzer {

class Unwrapper {
 public:
  explicit Unwrapper(const std::function<void(const RawLine&)>& take);

  // A JSON record gives the lines of its message. HTML entities, no-break spaces and a terminal's
  // padding are undone.
  void read(const RawLine& line);
  void finish() { records_.finish(); }

 private:
  bool read_record(const RawLine& line);

  std::function<void(const RawLine&)> take_;
  LineSplitter records_;
  std::uint64_t record_number_ = 0;
  std::string mended_;
};

}  // namespace cutriage::analyzer
