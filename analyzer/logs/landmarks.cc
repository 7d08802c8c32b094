#include "analyzer/logs/landmarks.h"

#include <algorithm>
#include <cctype>

namespace cutriage::analyzer {

bool OpeningLines::is_repeated_by(std::string_view text, const LineMatches& matches) {
  constexpr std::size_t most_candidates = 6;
  constexpr std::ptrdiff_t fewest_letters = 6;
  constexpr std::size_t compared_bytes = 80;
  constexpr std::size_t watched_lines = 100;
  if (matches.is_significant()) {
    // What follows an early failure is no opening.
    if (matches.is_alarming || !matches.blocks.empty()) candidates_ = most_candidates;
    lines_to_watch_ = watched_lines;
    return false;
  }
  const bool is_watched = lines_to_watch_ != 0;
  if (!is_watched && candidates_ == most_candidates) return false;
  lines_to_watch_ -= is_watched ? 1 : 0;
  if (matches.shows_progress) candidates_ = most_candidates;
  text = text.substr(0, compared_bytes);
  const auto is_letter = [](unsigned char each) { return std::isalpha(each) != 0; };
  if (matches.shows_progress || matches.is_filler || matches.is_alarming ||
      std::ranges::count_if(text, is_letter) < fewest_letters)
    return false;
  const std::uint64_t shape = shape_of(text);
  if (std::ranges::count(shapes_, shape) != 0) {
    lines_to_watch_ = 0;
    return is_watched;
  }
  if (candidates_ < most_candidates) {
    ++candidates_;
    shapes_.push_back(shape);
  }
  return false;
}

void AlarmingLines::add(Event event) {
  constexpr std::size_t most_shapes = 4096;
  constexpr std::size_t most_kept = 4;
  const std::uint64_t shape = shape_of(quote_of(event).text);
  const double progress = number_of(event, "progress").value_or(0);
  if (first_seen_.size() < most_shapes) first_seen_.try_emplace(shape, progress);
  const auto first = first_seen_.find(shape);
  if (first != first_seen_.end() && progress - first->second >= 1) return;
  std::erase_if(last_, [&](const Event& each) { return shape_of(quote_of(each).text) == shape; });
  last_.push_back(std::move(event));
  if (last_.size() > most_kept) last_.pop_front();
}

std::vector<Event> AlarmingLines::take() {
  return {std::move_iterator(last_.begin()), std::move_iterator(last_.end())};
}

}  // namespace cutriage::analyzer
