#include "lib/os/regions.h"

#include <unistd.h>

#include <algorithm>

#include "lib/text/strings.h"

namespace cutriage::os {
namespace {

std::string_view take_field(std::string_view& line, char separator = ' ') {
  const std::string_view field = line.substr(0, line.find(separator));
  line.remove_prefix(std::min(line.find_first_not_of(separator, field.size()), line.size()));
  return field;
}

}  // namespace

Regions::Regions(int maps) : maps_(maps) { lseek(maps, 0, SEEK_SET); }

std::optional<Region> Regions::next() {
  std::optional<std::string_view> line = next_line();
  if (!line) return std::nullopt;
  Region region;
  region.start = leading_number(take_field(*line, '-'), 16).value_or(0);
  region.end = leading_number(take_field(*line), 16).value_or(0);
  const std::string_view permissions = take_field(*line);
  region.is_readable = permissions.starts_with('r');
  region.is_executable = is_in('x', permissions);
  region.offset = leading_number(take_field(*line), 16).value_or(0);
  take_field(*line);  // the device
  region.inode = leading_number(take_field(*line), 10).value_or(0);
  region.path = *line;
  return region;
}

std::optional<std::string_view> Regions::next_line() {
  while (unread_.find('\n') == std::string_view::npos) {
    const std::size_t kept = unread_.size();
    if (unread_.data() != buffer_.data()) std::ranges::copy(unread_, buffer_.begin());
    const ssize_t size = read(maps_, buffer_.data() + kept, buffer_.size() - kept);
    if (size <= 0) return std::nullopt;
    unread_ = {buffer_.data(), kept + size};
  }
  return take_field(unread_, '\n');
}

}  // namespace cutriage::os
