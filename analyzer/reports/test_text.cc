#include "analyzer/reports/test_text.h"

#include <span>

#include "lib/text/plain_text.h"

namespace cutriage::analyzer {

std::vector<std::string> other_test_lines(const Report& report, std::size_t width) {
  constexpr std::size_t most_explained = 8;
  constexpr std::size_t most_named = 30;
  constexpr std::size_t longest_cause = 40;
  std::vector<std::string> lines;
  std::size_t count = 0;
  for (const Diagnosis& other : std::span(report.diagnoses).subspan(1)) {
    if (other.test.empty() || ++count > most_named) continue;
    const std::string cause = " (" + shorten(printable(other.cause), longest_cause) + ")";
    const std::string name = printable(other.test);
    for (const std::string& line : wrap(shorten(name, 2 * width) + cause, width, true))
      lines.push_back(line);
    if (count <= most_explained) lines.push_back(shorten("  " + printable(other.summary), width));
  }
  if (count > most_named)
    lines.push_back("and " + std::to_string(count - most_named) + " more, with cutriage triage");
  return lines;
}

}  // namespace cutriage::analyzer
