#include "analyzer/logs/match_ahead.h"

#include <functional>

#include "analyzer/logs/lines/line_splitter.h"
#include "lib/os/units.h"

namespace cutriage::analyzer {

MatchAhead::MatchAhead(std::string_view block, LogFormats& formats)
    : block_(block),
      claimed_(block.size()),
      // If no thread can start, the call is deferred until nothing is left to claim.
      work_(std::async(&MatchAhead::work, this, std::ref(formats))) {}

void MatchAhead::work(LogFormats& formats) {
  constexpr std::size_t claim_size = 16 * os::kib;
  constexpr std::size_t shortest_line = 32;  // this bounds the memory
  LineSplitter splitter([&](const RawLine& line) {
    if (line.text.size() < shortest_line) return;
    const LineStarts starts = formats.prefixes().starts_of(line.text);
    lines_.try_emplace(std::hash<std::string_view>()(line.text),
                       Matched{starts, formats.match(line.text, starts)});
  });
  for (std::size_t end = block_.size(); end > reached_ + claim_size; end = claimed_) {
    claimed_ = block_.find_last_of("\r\n", end - claim_size) + 1;
    splitter.feed(block_.substr(claimed_, end - claimed_));
    splitter.finish();
  }
}

void MatchAhead::reach(const char* place) {
  if (!work_.valid()) return;
  const std::size_t reached = place - block_.data();
  reached_.store(reached, std::memory_order_relaxed);
  if (reached >= claimed_) work_.get();
}

const MatchAhead::Matched* MatchAhead::find(std::string_view line) const {
  if (work_.valid()) return nullptr;
  const auto found = lines_.find(std::hash<std::string_view>()(line));
  return found != lines_.end() ? &found->second : nullptr;
}

}  // namespace cutriage::analyzer
