#include "analyzer/bytes/exports/time_order.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <queue>
#include <utility>

#include "analyzer/bytes/temporary_copy.h"
#include "lib/os/temporary.h"
#include "lib/os/units.h"

namespace cutriage::analyzer {

void TimeTrend::add(std::optional<long double> time) {
  if (!time) return;
  if (last_ && *time != *last_) ++(*time > *last_ ? forward_ : back_);
  last_ = time;
}

void TimeOrder::add(std::string_view text, std::optional<long double> time, std::uint64_t line,
                    std::uint64_t list) {
  constexpr std::size_t most_held = 8 * os::mib;
  constexpr std::size_t most_lists = 65536;
  if (is_passing_) {
    take_(text, line);
    return;
  }
  if (lists_.empty() || (list != last_list_ && lists_.size() < most_lists)) {
    lists_.push_back({spilled_ + held_.size(), 0});
    trend_.start_list();
  }
  trend_.add(time);
  lines_rise_ = lines_rise_ && line > last_.line;
  last_list_ = list;
  last_ = {time.value_or(last_.time), line, text.size()};
  const std::string_view entry(reinterpret_cast<const char*>(&last_), sizeof(last_));
  held_.append(entry).append(text).append(entry);
  lists_.back().end = spilled_ + held_.size();
  if (held_.size() < most_held) return;
  if (may_have_lists_ || trend_.is_newest_first() || file_) {
    spill();
  } else {
    finish();
    is_passing_ = true;
  }
}

void TimeOrder::spill() {
  try {
    if (!file_) file_ = os::temporary_file(std::filesystem::temp_directory_path());
  } catch (const std::system_error& error) {
    throw_cannot_copy(name_, error.code());
  }
  if (!os::write_all(file_.get(), held_))
    throw_cannot_copy(name_, {errno, std::generic_category()});
  spilled_ += held_.size();
  held_.clear();
}

void TimeOrder::read_at(std::uint64_t offset, void* into, std::size_t size) const {
  if (offset >= spilled_) {
    std::memcpy(into, held_.data() + (offset - spilled_), size);
  } else if (pread(file_.get(), into, size, static_cast<off_t>(offset)) !=
             static_cast<ssize_t>(size)) {
    os::throw_errno("read the temporary copy of " + name_);
  }
}

void TimeOrder::finish() {
  const bool backwards = trend_.is_newest_first();
  const bool keeps_lines = lines_rise_ && !backwards && lists_.size() == 1;
  const auto next_of = [&](const List& list) {
    Entry entry{};
    read_at(backwards ? list.end - sizeof(Entry) : list.start, &entry, sizeof(Entry));
    return entry;
  };
  using Head = std::pair<long double, std::size_t>;  // a list's next time, and its index
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
  for (std::size_t i = 0; i < lists_.size(); ++i) heads.emplace(next_of(lists_[i]).time, i);
  for (std::string text; !heads.empty();) {
    const std::size_t index = heads.top().second;
    heads.pop();
    List& list = lists_[index];
    const Entry entry = next_of(list);
    const std::uint64_t size = entry.size + (2 * sizeof(Entry));
    text.resize(entry.size);
    read_at((backwards ? list.end - size : list.start) + sizeof(Entry), text.data(), text.size());
    take_(text, keeps_lines ? entry.line : 0);
    if (backwards) {
      list.end -= size;
    } else {
      list.start += size;
    }
    if (list.start != list.end) heads.emplace(next_of(list).time, index);
  }
  lists_.clear();
  held_ = {};
}

}  // namespace cutriage::analyzer
