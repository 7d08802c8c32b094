#include "analyzer/recordings/ranks/host_list.h"

#include <fmt/format.h>

#include <algorithm>

#include "lib/recording/reader/rank.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

using Names = std::vector<std::string>;

constexpr std::size_t most_hosts = 1 << 16;
constexpr std::size_t longest_name = 255;

// "01-03,07". A range is as wide as its first number.
Names expand_ranges(std::string_view ranges) {
  Names numbers;
  for (const std::string_view range : split(ranges, ',')) {
    const std::string_view first = range.substr(0, range.find('-'));
    const auto from = recording::parse_rank(first);
    const auto to = recording::parse_rank(range.substr(range.find('-') + 1));
    if (!from || !to || *to < *from || first.size() > longest_name ||
        numbers.size() + (*to - *from) > most_hosts) {
      return {};
    }
    for (int number = *from; number <= *to; ++number)
      numbers.push_back(fmt::format("{:0{}}", number, first.size()));
  }
  return numbers;
}

Names combine(const Names& starts, const Names& ends) {
  Names names;
  if (starts.size() * ends.size() > most_hosts) return names;
  for (const std::string& start : starts) {
    for (const std::string& end : ends) {
      if (start.size() + end.size() > longest_name) return {};
      names.push_back(start + end);
    }
  }
  return names;
}

}  // namespace

Names expand_host_list(std::string_view list) {
  Names hosts;
  Names names{""};
  while (!list.empty()) {
    const bool is_range = list.front() == '[';
    const std::size_t end =
        is_range ? list.find(']') : std::min(list.find_first_of("[,"), list.size());
    if (end == std::string_view::npos) return {};
    names = combine(names, is_range ? expand_ranges(list.substr(1, end - 1))
                                    : Names{std::string(list.substr(0, end))});
    list.remove_prefix(end + (is_range ? 1 : 0));
    if (names.empty() || hosts.size() > most_hosts) return {};
    if (!list.empty() && list.front() != ',') continue;
    hosts.insert(hosts.end(), names.begin(), names.end());
    names = {""};
    list.remove_prefix(list.empty() ? 0 : 1);
  }
  return hosts;
}

}  // namespace cutriage::analyzer
