#include "analyzer/test_runs/junit_failures.h"

#include <algorithm>

namespace cutriage::analyzer {

void JUnitFailures::feed(std::string_view bytes) {
  constexpr std::string_view cdata = "<![CDATA[";
  constexpr std::string_view comment = "<!--";
  constexpr std::string_view test_end = "</testcase>";
  const bool is_end = bytes.empty();
  std::string_view rest = pending_.append(bytes);
  const auto keep = [&](std::size_t size) {
    xml_.append(rest.substr(0, size));
    rest.remove_prefix(std::min(size, rest.size()));
  };
  // Enough must be left to tell any markup by, unless no more will come.
  const std::size_t margin = is_end ? 0 : test_end.size();
  while (rest.size() > margin) {
    const std::size_t at = rest.find(awaited_.empty() ? "<" : awaited_);
    keep(std::min(at, rest.size() - margin));
    if (rest.size() <= margin) break;
    if (!awaited_.empty()) {
      awaited_ = {};
    } else if (rest.starts_with(cdata) || rest.starts_with(comment)) {
      awaited_ = rest.starts_with(cdata) ? "]]>" : "-->";
    } else if (rest.starts_with("<testcase")) {
      test_start_ = xml_.size();
    } else if (rest.starts_with("<failure") || rest.starts_with("<error") ||
               rest.starts_with("<skipped") || rest.starts_with("</testsuite")) {
      test_start_ = std::string::npos;
    } else if (rest.starts_with(test_end) && test_start_ != std::string::npos) {
      drop_test();
      rest.remove_prefix(test_end.size());
      continue;
    }
    keep(1);
  }
  pending_.erase(0, pending_.size() - rest.size());
}

void JUnitFailures::drop_test() {
  const auto breaks = std::ranges::count(std::string_view(xml_).substr(test_start_), '\n');
  if (breaks != 0) {
    const std::uint64_t total = lines_dropped_before(test_start_) + breaks;
    dropped_[test_start_] = total;
  }
  xml_.resize(test_start_);
  test_start_ = std::string::npos;
}

std::uint64_t JUnitFailures::lines_dropped_before(std::size_t offset) const {
  const auto next = dropped_.upper_bound(offset);
  return next == dropped_.begin() ? 0 : std::prev(next)->second;
}

}  // namespace cutriage::analyzer
