#include "analyzer/test_runs/test_results.h"

#include <map>
#include <utility>

#include "lib/text/strings.h"

namespace cutriage::analyzer {

std::string stop_of(const std::string& ending) {
  for (const auto& [word, stop] : {std::pair("segfault", "SIGSEGV"),
                                   {"aborted", "SIGABRT"},
                                   {"illegal", "SIGILL"},
                                   {"numerical", "SIGFPE"},
                                   {"bus error", "SIGBUS"},
                                   {"killed", "SIGKILL"},
                                   {"timeout", "timeout"},
                                   {"not run", "not run"}}) {
    if (contains(lower_case(ending), word)) return stop;
  }
  return "";
}

std::vector<TestResult> merged_tests(std::vector<TestResult> tests) {
  std::vector<TestResult> result;
  std::map<std::pair<std::string, std::string>, int> repeats;
  std::map<std::pair<std::string, int>, std::size_t> places;
  for (TestResult& test : tests) {
    const int repeat = repeats[{test.quote.source, test.name}]++;
    const auto [place, is_new] = places.try_emplace({test.name, repeat}, result.size());
    if (is_new || test.name.empty()) {
      result.push_back(std::move(test));
      continue;
    }
    TestResult& kept = result[place->second];
    // Only what CTest prints tells how a test ended, and that it could not be run.
    const auto authority = [](const TestResult& each) {
      return std::pair(each.outcome == TestResult::Outcome::failed, !stop_of(each.ending).empty());
    };
    if (authority(test) > authority(kept)) std::swap(kept, test);
    if (kept.command.empty()) kept.command = std::move(test.command);
    if (kept.events.empty() && kept.parts.empty() && kept.ending != "Not Run") {
      kept.events = std::move(test.events);
      kept.parts = std::move(test.parts);
    }
  }
  return result;
}

}  // namespace cutriage::analyzer
