// Turns the text of a log into events, in one pass and bounded memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "analyzer/readers/kept_events.h"
#include "analyzer/readers/line_splitter.h"
#include "analyzer/readers/log_formats.h"

namespace cutriage::analyzer {

class LogReader {
 public:
  // `source` names the log in quotes and notes.
  LogReader(std::string source, LogFormats& formats);
  LogReader(const LogReader&) = delete;
  LogReader& operator=(const LogReader&) = delete;
  ~LogReader() = default;

  void feed(std::string_view bytes) { lines_.feed(bytes); }
  void finish(Evidence& evidence);

 private:
  struct OpenBlock {
    std::size_t format;
    std::unique_ptr<Block> block;
    int foreign_lines = 0;
  };
  // An event whose details may still come.
  struct OpenMessage {
    std::size_t message;
    Event event;
    int lines_left;
  };

  void read(const Line& line);
  void read_messages(const Line& line, const LineMatches& matches);
  void read_blocks(const Line& line, const LineMatches& matches);
  void close(OpenBlock& open);

  std::string source_;
  LogFormats* formats_;
  LineSplitter lines_;
  std::vector<OpenBlock> blocks_;
  std::vector<OpenMessage> messages_;
  KeptEvents events_;
};

void read_log_text(std::string_view text, std::string source, LogFormats& formats,
                   Evidence& evidence);

}  // namespace cutriage::analyzer
