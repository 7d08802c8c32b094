#include "analyzer/logs/stream_reader.h"

#include <algorithm>

#include "lib/text/strings.h"

namespace cutriage::analyzer {

void StreamReader::read(Line line, const LineMatches& matches, const LogPosition& position) {
  line.index = ++index_;
  line.shows_progress = matches.shows_progress;
  read_messages(line, matches, position);
  read_blocks(line, matches, position);
}

void StreamReader::attribute(Event& event, const LogPosition& position) const {
  event.span.stream = id_;
  event.fields["progress"] = position.progress;
  event.fields["bytes_before"] = static_cast<double>(position.bytes);
  if (!event.origin.rank) event.origin.rank = origin_.rank;
  // The watchdog counts a rank within its group, and a prefix may count it within its node.
  if (event.kind == "collective_timeout")
    event.origin.rank = std::max(event.origin.rank, origin_.rank);
  if (!event.origin.pid) event.origin.pid = origin_.pid;
  if (event.origin.host.empty()) event.origin.host = origin_.host;
}

// A sentence may have been broken between two words, so each line is read with the one before.
bool StreamReader::read_details(OpenMessage& open, const Line& line) {
  const std::string text = open.last_line + " " + std::string(trim(line.text));
  open.last_line = trim(line.text);
  if (formats_->add_details(open.message, line.text, open.event) ||
      formats_->add_details(open.message, text, open.event)) {
    open.event.quotes.push_back(event_at("", line).quotes.front());
  }
  return --open.lines_left > 0;
}

void StreamReader::read_messages(const Line& line, const LineMatches& matches,
                                 const LogPosition& position) {
  std::erase_if(messages_, [&](OpenMessage& open) {
    const bool starts_anew =
        std::ranges::find(matches.messages, open.message, &LineMatches::Hit::message) !=
        matches.messages.end();
    if (!starts_anew && read_details(open, line)) return false;
    events_->add(std::move(open.event));
    return true;
  });
  for (const LineMatches::Hit& hit : matches.messages) {
    const int within = formats_->book().messages[hit.message].within;
    for (Event& event : formats_->events_of(hit, line)) {
      attribute(event, position);
      if (matches.is_quoted) event.fields["quoted"] = true;
      if (within > 0) {
        messages_.push_back({hit.message, std::move(event), std::string(trim(line.text)), within});
      } else {
        events_->add(std::move(event));
      }
    }
  }
}

void StreamReader::read_blocks(const Line& line, const LineMatches& matches,
                               const LogPosition& position) {
  std::erase_if(blocks_, [&](OpenBlock& open) {
    open.foreign_lines = open.block->read(line) ? 0 : open.foreign_lines + 1;
    const bool starts_anew = std::ranges::find(matches.blocks, open.format) != matches.blocks.end();
    if (open.foreign_lines <= (starts_anew ? 0 : formats_->blocks()[open.format].longest_gap))
      return false;
    close(open);
    return true;
  });
  for (const std::size_t format : matches.blocks) {
    if (std::ranges::find(blocks_, format, &OpenBlock::format) != blocks_.end()) continue;
    blocks_.push_back({format, formats_->blocks()[format].open(), position});
    blocks_.back().block->read(line);
  }
}

void StreamReader::close(OpenBlock& open) {
  for (Event& event : open.block->close()) {
    attribute(event, open.position);
    events_->add(std::move(event));
  }
}

void StreamReader::pause() {
  constexpr std::uint64_t far = 1000;
  for (OpenMessage& open : messages_) events_->add(std::move(open.event));
  for (OpenBlock& open : blocks_) close(open);
  messages_.clear();
  blocks_.clear();
  index_ += far;
}

}  // namespace cutriage::analyzer
