#include "analyzer/logs/routine_lines.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "analyzer/rulebook/digit_blind.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t slot_count = std::size_t{1} << 17U;
constexpr std::uint64_t kind_bits = 0xff;
constexpr std::uint64_t not_routine = kind_bits;
// To examine a line takes as long as to read it this many times.
constexpr std::uint64_t occurrences_before_examining = 32;
constexpr std::uint64_t seen_once = not_routine - occurrences_before_examining + 1;
constexpr std::size_t long_run = 16;
constexpr std::size_t longest_routine_line = 2048;

// Hexadecimal digits become 0, and a carriage return a newline.
SixteenBytes zero(SixteenBytes bytes) {
  return zero_hex_digits(bytes) - (reinterpret_cast<SixteenBytes>(bytes == '\r') & ('\r' - '\n'));
}

std::uint64_t key_of(std::string_view zeroed) {
  return (XXH3_64bits(zeroed.data(), zeroed.size()) | (kind_bits + 1)) & ~kind_bits;
}

}  // namespace

inline std::uint64_t& RoutineLines::slot_for(std::uint64_t key) {
  for (std::size_t index = key >> 32U;; ++index) {
    std::uint64_t& slot = slots_[index % slot_count];
    if (slot == 0 || (slot & ~kind_bits) == key) return slot;
  }
}

void RoutineLines::learn(std::string_view line, std::size_t prefix_length,
                         const LineMatches& matches, LogFormats& formats) {
  if (slots_.empty() || line.size() > longest_routine_line) return;
  const std::uint64_t key = key_of(converted<zero>(line, zeroed_line_));
  std::uint64_t& slot = slot_for(key);
  const std::uint64_t state = slot & kind_bits;
  // Among routine lines, an unknown one has its neighbours read in full too, so it does not wait.
  const bool is_due = state + 1 == not_routine || run_.size() >= long_run;
  if (slot == 0) {
    slot = key | seen_once;
    ++used_;
  } else if (state < seen_once || state == not_routine) {
    return;
  } else if (!is_due) {
    ++slot;
  } else {
    slot = key | not_routine;
    const auto kind = std::ranges::find(kinds_, matches) - kinds_.begin();
    if (std::cmp_less(kind, seen_once) && formats.is_routine(line, prefix_length)) {
      if (std::cmp_equal(kind, kinds_.size())) kinds_.push_back(matches);
      slot = key | kind;
    }
  }
  if (used_ == slot_count / 2) {
    std::ranges::fill(slots_, 0);
    used_ = 0;
  }
}

void RoutineLines::start(std::string_view bytes) {
  slots_.resize(slot_count);
  if (kinds_.empty()) kinds_.emplace_back();
  bytes_ = bytes;
  at_ = 0;
  converted<zero>(bytes, zeroed_);
}

const std::vector<RoutineLines::Known>& RoutineLines::take_routine() {
  run_.clear();
  const std::string_view zeroed(zeroed_.data(), bytes_.size());
  for (std::size_t end = 0; (end = zeroed.find('\n', at_)) != std::string_view::npos;) {
    // The two ends of CR LF have no line between them.
    const std::uint64_t slot =
        end == at_ ? kind_bits + 1 : slot_for(key_of(zeroed.substr(at_, end - at_)));
    if (slot == 0 || (slot & kind_bits) >= kinds_.size()) break;
    run_.push_back({bytes_.substr(at_, end + 1 - at_), static_cast<std::uint8_t>(slot)});
    at_ = end + 1;
  }
  return run_;
}

std::string_view RoutineLines::take_line() {
  const std::string_view zeroed(zeroed_.data(), bytes_.size());
  const std::size_t end = std::min(zeroed.find('\n', at_), zeroed.size() - 1) + 1;
  const std::string_view line = bytes_.substr(at_, end - at_);
  at_ = end;
  return line;
}

}  // namespace cutriage::analyzer
