#include "analyzer/triage/one_job.h"

#include <algorithm>

#include "lib/os/files.h"
#include "lib/text/regex.h"

namespace cutriage::analyzer {

bool are_of_one_job(const std::vector<fs::directory_entry>& entries) {
  static const RE2 attempt(R"(attempt_\d+)", pattern_options());
  static const RE2 worker(R"(\d+)", pattern_options());
  static const RE2 stream(R"(std(?:out|err)(?:\.log|\.txt)?)", pattern_options());
  static const RE2 rank(R"(rank[-_.]?\d+(?:\.\w+)?)", pattern_options());
  const auto all_are = [](const auto& some, const RE2& names) {
    return std::ranges::all_of(some, [&](const fs::directory_entry& each) {
      return RE2::FullMatch(each.path().filename().native(), names);
    });
  };
  if (entries.empty()) return false;
  if (!all_are(entries, attempt))
    return entries.size() > 1 && (all_are(entries, stream) || all_are(entries, rank));
  std::error_code unreadable;
  return all_are(fs::directory_iterator(entries.front(), unreadable), worker) && !unreadable;
}

std::optional<fs::path> other_stream_of(const fs::path& log) {
  if (log.extension() != ".out" && log.extension() != ".err") return std::nullopt;
  fs::path other = fs::path(log).replace_extension(log.extension() == ".out" ? ".err" : ".out");
  std::error_code missing;
  if (!fs::is_regular_file(other, missing) || fs::is_empty(other, missing) ||
      fs::is_empty(log, missing))
    return std::nullopt;
  return other;
}

}  // namespace cutriage::analyzer
