// Reads one stream of a log: the lines of one process, interleaved with those of other processes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "analyzer/logs/kept_events.h"
#include "analyzer/logs/log_clock.h"
#include "analyzer/logs/log_formats.h"

namespace cutriage::analyzer {

class StreamReader {
 public:
  // `id` tells this stream's events from those of other streams.
  StreamReader(std::size_t id, Origin origin, LogFormats& formats, KeptEvents& events)
      : id_(id), origin_(std::move(origin)), formats_(&formats), events_(&events) {}

  // Sets the line's index.
  void read(Line line, const LineMatches& matches, const LogPosition& position);

  // Closes open messages and blocks, and keeps later stacks from attaching to earlier events.
  void pause();

  // Gives the event this stream's id, and its rank, pid and host where the event has none.
  void attribute(Event& event, const LogPosition& position) const;

 private:
  struct OpenBlock {
    std::size_t format;
    std::unique_ptr<Block> block;
    LogPosition position;
    int foreign_lines = 0;
  };
  // An event whose details may still come.
  struct OpenMessage {
    std::size_t message;
    Event event;
    std::string last_line;
    int lines_left;
  };

  void read_messages(const Line& line, const LineMatches& matches, const LogPosition& position);
  bool read_details(OpenMessage& open, const Line& line);
  void read_blocks(const Line& line, const LineMatches& matches, const LogPosition& position);
  void close(OpenBlock& open);

  std::size_t id_;
  Origin origin_;
  LogFormats* formats_;
  KeptEvents* events_;
  std::uint64_t index_ = 0;
  std::vector<OpenBlock> blocks_;
  std::vector<OpenMessage> messages_;
};

}  // namespace cutriage::analyzer
