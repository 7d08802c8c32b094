#include "analyzer/readers/log_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/readers/attach_stacks.h"

namespace cutriage::analyzer {

LogReader::LogReader(std::string source, LogFormats& formats)
    : source_(std::move(source)),
      formats_(&formats),
      lines_([this](const Line& line) { read(line); }) {}

void LogReader::read(const Line& line) {
  const LineMatches& matches = formats_->match(line.text);
  read_messages(line, matches);
  read_blocks(line, matches);
}

void LogReader::read_messages(const Line& line, const LineMatches& matches) {
  std::erase_if(messages_, [&](OpenMessage& open) {
    const bool starts_anew =
        std::ranges::find(matches.messages, open.message, &LineMatches::Hit::message) !=
        matches.messages.end();
    if (!starts_anew && formats_->add_details(open.message, line.text, open.event)) {
      open.event.quotes.push_back(event_at("", line).quotes.front());
    }
    if (!starts_anew && --open.lines_left > 0) return false;
    events_.add(std::move(open.event));
    return true;
  });
  for (const LineMatches::Hit& hit : matches.messages) {
    Event event = formats_->event_of(hit, line);
    if (const int within = formats_->book().messages[hit.message].within; within > 0) {
      messages_.push_back({hit.message, std::move(event), within});
    } else {
      events_.add(std::move(event));
    }
  }
}

void LogReader::read_blocks(const Line& line, const LineMatches& matches) {
  std::erase_if(blocks_, [&](OpenBlock& open) {
    open.foreign_lines = open.block->read(line) ? 0 : open.foreign_lines + 1;
    const bool starts_anew = std::ranges::find(matches.blocks, open.format) != matches.blocks.end();
    if (open.foreign_lines <= (starts_anew ? 0 : formats_->blocks()[open.format].patience))
      return false;
    close(open);
    return true;
  });
  for (const std::size_t format : matches.blocks) {
    if (std::ranges::find(blocks_, format, &OpenBlock::format) != blocks_.end()) continue;
    blocks_.push_back({format, formats_->blocks()[format].open()});
    blocks_.back().block->read(line);
  }
}

void LogReader::close(OpenBlock& open) {
  for (Event& event : open.block->close()) events_.add(std::move(event));
}

void LogReader::finish(Evidence& evidence) {
  lines_.finish();
  for (OpenMessage& open : messages_) events_.add(std::move(open.event));
  for (OpenBlock& open : blocks_) close(open);
  std::vector<Event> events = events_.take();
  attach_stacks(events);
  for (Event& event : events) {
    for (Quote& quote : event.quotes) quote.source = source_;
    evidence.events.push_back(std::move(event));
  }
  if (lines_.first_cut_line() != 0) {
    evidence.notes.push_back(
        fmt::format("{} has lines of over {} KiB, first at line {}; only their two ends were read.",
                    source_, longest_line / 1024, lines_.first_cut_line()));
  }
}

void read_log_text(std::string_view text, std::string source, LogFormats& formats,
                   Evidence& evidence) {
  LogReader reader(std::move(source), formats);
  reader.feed(text);
  reader.finish(evidence);
}

}  // namespace cutriage::analyzer
