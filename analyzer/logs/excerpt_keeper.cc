#include "analyzer/logs/excerpt_keeper.h"

#include <algorithm>
#include <set>

namespace cutriage::analyzer {
namespace {

constexpr std::size_t longest_block = 120;
constexpr std::ptrdiff_t kept_at_each_end = 1000;
constexpr std::ptrdiff_t taken_at_each_end = 150;

void drop_middle(std::vector<LogLine>& lines, std::ptrdiff_t at_each_end) {
  if (std::ssize(lines) > 2 * at_each_end)
    lines.erase(lines.begin() + at_each_end, lines.end() - at_each_end);
}

}  // namespace

void ExcerptKeeper::add(const RawLine& line, bool is_significant) {
  // A progress bar redraws its line.
  const bool redraws = unkept_ != 0 && recent_[(seen_ - 1) % recent_.size()].number == line.number;
  if (!redraws) {
    ++seen_;
    unkept_ = std::min(unkept_ + 1, recent_.size());
  }
  LogLine& slot = recent_[(seen_ - 1) % recent_.size()];
  slot.number = line.number;
  slot.text.assign(line.text.substr(0, longest_quote));
  if (is_significant) still_to_keep_ = longest_block;
  if (redraws && !is_significant) return;
  if (still_to_keep_ != 0) --still_to_keep_;
  if (is_significant || (still_to_keep_ != 0 && unkept_ == recent_.size())) keep_recent();
}

void ExcerptKeeper::keep_recent() {
  for (; unkept_ != 0; --unkept_) kept_.push_back(recent_[(seen_ - unkept_) % recent_.size()]);
  if (std::ssize(kept_) > 3 * kept_at_each_end) drop_middle(kept_, kept_at_each_end);
}

std::vector<LogLine> ExcerptKeeper::take(const std::vector<Event>& events) {
  keep_recent();
  if (kept_.empty()) return {};
  std::set<std::uint64_t> quoted{kept_.back().number};
  for (const Event& event : events) {
    for (const Quote& quote : event.quotes) quoted.insert(quote.line);
  }
  std::erase_if(kept_, [&](const LogLine& line) { return !is_near_any(line, quoted); });
  std::ranges::stable_sort(kept_, {}, &LogLine::number);
  drop_middle(kept_, taken_at_each_end);
  kept_.shrink_to_fit();
  return std::move(kept_);
}

}  // namespace cutriage::analyzer
