#include "analyzer/test_runs/test_processes.h"

#include <algorithm>
#include <set>

#include "analyzer/model/event_fields.h"
#include "analyzer/model/test_frames.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

using Tests = std::vector<const TestResult*>;

// The base name of each word, between spaces. A shell's script is taken apart too.
std::string base_names_of(const std::string& command) {
  std::string result = " ";
  for (const std::string& word : split_copy(command, " ;&|\"'")) {
    if (!word.empty()) result += base_name(word) + " ";
  }
  return result;
}

// PYTEST_CURRENT_TEST ends with the phase, as in " (call)".
std::string test_in(const std::string& variable) {
  return without_folders(variable.substr(0, variable.rfind(" (")));
}

class Commands {
 public:
  explicit Commands(const std::vector<TestResult>& tests) {
    for (const TestResult& test : tests) {
      const std::string command = join(test.command);
      if (command.empty()) continue;
      exact_[command].push_back(&test);
      loose_.emplace_back(base_names_of(command), &test);
    }
  }

  // A test may run the program through a launcher or a shell, or be a script that an interpreter
  // runs.
  [[nodiscard]] Tests tests_of(const std::string& command) const {
    if (const auto same = exact_.find(command); same != exact_.end()) return same->second;
    const std::string own = base_names_of(command);
    Tests tests;
    for (const auto& [words, test] : loose_) {
      if (contains(words, own) || own.ends_with(words)) tests.push_back(test);
    }
    return tests;
  }

 private:
  std::map<std::string, Tests> exact_;
  std::vector<std::pair<std::string, const TestResult*>> loose_;
};

}  // namespace

TestProcesses::TestProcesses(const Evidence& job, const std::vector<TestResult>& tests) {
  const Commands commands(tests);
  std::set<std::optional<int>> crashed;
  std::set<std::optional<int>> runners;
  std::map<Tests, std::set<std::optional<int>>> ambiguous;
  for (const Event& event : job.events) {
    if (!event.recorded) continue;
    if (event.kind == "crash") crashed.insert(event.origin.pid);
    if (event.kind == "job" || runner_in(event.stack) == TestResult::Runner::pytest)
      runners.insert(event.origin.pid);
    if (event.kind != "process") continue;
    const std::string test = text_field(event, "pytest_test");
    if (!test.empty()) pytest_[event.origin.pid] = test_in(test);
    const Tests candidates = commands.tests_of(text_field(event, "command"));
    if (candidates.size() == 1) ctest_[event.origin.pid] = candidates.front();
    if (candidates.size() > 1) ambiguous[candidates].insert(event.origin.pid);
  }
  // In pytest's own process, the variable names whichever test ran when recording began.
  for (const std::optional<int>& pid : runners) pytest_.erase(pid);
  // The whole job may have been started by a test of pytest.
  for (const Event& event : job.events) {
    if (event.kind != "setting" || text_field(event, "name") != "PYTEST_CURRENT_TEST") continue;
    const std::string inherited = test_in(text_field(event, "setting"));
    std::erase_if(pytest_, [&](const auto& each) { return each.second == inherited; });
  }

  // Tests may differ only in their environment. One crash and one failure still belong together.
  for (const auto& [candidates, pids] : ambiguous) {
    const auto has_failed = [](const TestResult* test) {
      return test->outcome == TestResult::Outcome::failed;
    };
    const auto has_crashed = [&](const std::optional<int>& pid) { return crashed.contains(pid); };
    if (std::ranges::count_if(candidates, has_failed) == 1 &&
        std::ranges::count_if(pids, has_crashed) == 1)
      ctest_[*std::ranges::find_if(pids, has_crashed)] =
          *std::ranges::find_if(candidates, has_failed);
  }
}

const TestResult* TestProcesses::ctest_test_of(const Event& event) const {
  const auto found = ctest_.find(event.origin.pid);
  return found == ctest_.end() ? nullptr : found->second;
}

std::string TestProcesses::pytest_test_of(const Event& event) const {
  const auto found = pytest_.find(event.origin.pid);
  return found == pytest_.end() ? "" : found->second;
}

}  // namespace cutriage::analyzer
