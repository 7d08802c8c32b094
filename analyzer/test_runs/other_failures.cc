#include "analyzer/test_runs/other_failures.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "analyzer/logs/test_logs/remarks.h"
#include "analyzer/model/event_fields.h"
#include "analyzer/test_runs/job_script.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

bool is_remark(const TestResult& test) { return test.outcome == TestResult::Outcome::remark; }

bool has_failure_of(const std::vector<TestResult>& tests, TestResult::Runner runner) {
  return std::ranges::any_of(tests, [&](const TestResult& test) {
    return test.runner == runner && test.outcome == TestResult::Outcome::failed;
  });
}

bool is_ending(const Event& event) { return is_one_of(event.kind, {"job", "exit_status"}); }

bool ran_make(const Evidence& job) {
  static const RE2 make(R"((?:^|[\s/;&|(])g?make(?:\[\d+\])?(?:$|[\s:;]))", pattern_options());
  return RE2::PartialMatch(join(job.command), make) ||
         std::ranges::any_of(job.events, [](const Event& event) {
           return is_ending(event) && !event.quotes.empty() &&
                  RE2::PartialMatch(event.quotes.front().text, make);
         });
}

// A line of a shell or of a file tool, which a test is unlikely to print.
bool is_tools_error(const std::string& text) {
  static const RE2 tool(R"(^[\w./-]+: .*(?:not found|No such file|Permission denied))",
                        pattern_options());
  return RE2::PartialMatch(text, tool);
}

// The digits of a runner's totals count, since nothing else tells their failures apart.
std::string key_of(const TestResult& each) {
  static const RE2 count(R"((\d+) (?:failed|errors?)|(?:failures|errors)=(\d+))",
                         pattern_options());
  if (each.ending != remark::unnamed) return "";
  std::string key;
  re2::StringPiece rest = each.quote.text;
  for (std::string one, other; RE2::FindAndConsume(&rest, count, &one, &other);)
    key.append(one).append(other) += ',';
  return key;
}

}  // namespace

bool shares_stderr(const std::vector<TestResult>& tests, const std::vector<std::string>& command) {
  static const RE2 uncaptured(R"((?:^| )(?:-[qvx]*s[qvx]*|--capture[= ](?:no|tee-sys))(?: |;|$))");
  return std::ranges::count(tests, TestResult::Runner::googletest, &TestResult::runner) != 0 ||
         std::ranges::any_of(
             command, [](const std::string& word) { return RE2::PartialMatch(word, uncaptured); });
}

std::vector<TestResult> take_remarks(std::vector<TestResult>& tests) {
  std::vector<TestResult> remarks;
  for (TestResult& test : tests) {
    if (is_remark(test)) remarks.push_back(test);
    std::vector<TestResult> inner = take_remarks(test.parts);
    // A test of CTest with no failed parts is judged by all its output.
    if (!test.parts.empty()) std::ranges::move(inner, std::back_inserter(remarks));
  }
  std::erase_if(tests, is_remark);
  return remarks;
}

// Failed tests give 1, but 8 under CTest. make gives 2, and so does a pytest that stops early.
const Event* odd_exit(const Evidence& job, const std::vector<TestResult>& tests,
                      const std::vector<TestResult>& remarks) {
  const bool is_any_unknown = has_failure_of(tests, TestResult::Runner::other);
  const bool may_be_8 = is_any_unknown || has_failure_of(tests, TestResult::Runner::ctest);
  const bool may_be_2 =
      is_any_unknown || ran_make(job) || std::ranges::any_of(remarks, [](const TestResult& each) {
        return is_one_of(each.ending,
                         {remark::stopped_early, remark::broke_off, remark::not_collected});
      });
  const auto found = std::ranges::find_if(job.events, [&](const Event& event) {
    const double code = number_of(event, "exit_code").value_or(0);
    return is_ending(event) && code != 0 && code != 1 && !(code == 2 && may_be_2) &&
           !(code == 8 && may_be_8);
  });
  return found != job.events.end() ? &*found : nullptr;
}

std::vector<OtherFailure> other_failures(const Evidence& job, const std::vector<TestResult>& tests,
                                         const std::vector<TestResult>& remarks) {
  const JobScript script = script_of(job.command);
  std::vector<OtherFailure> failures;
  std::optional<OtherFailure> later;
  for (const TestResult& each : remarks) {
    const std::string& kind = each.ending;
    const bool is_later =
        is_one_of(kind, {remark::later_error, remark::later_output, remark::error_on_stderr});
    if (kind == remark::stopped_early || (is_later && script.is_only_a_runner)) continue;
    // Output alone shows a failed step only where the job ends as its last command does.
    if (kind == remark::later_output && script.command_after_tests.empty()) continue;
    if (kind == remark::error_on_stderr &&
        (job.command.empty() || shares_stderr(tests, job.command)) &&
        !is_tools_error(each.quote.text))
      continue;
    if (!is_later) {
      failures.push_back({kind, each.quote, key_of(each)});
    } else if (!later || later->kind == remark::later_output) {
      later = {kind, each.quote, "", true};
    }
  }
  const Event* odd = odd_exit(job, tests, remarks);
  if (later) {
    failures.push_back(std::move(*later));
  } else if (odd != nullptr && !odd->quotes.empty()) {
    failures.push_back({"exit code", odd->quotes.front(),
                        fmt::to_string(number_of(*odd, "exit_code").value_or(0)), true});
  } else if (failures.empty() && !script.command_after_tests.empty()) {
    failures.push_back({"last command", {script.command_after_tests}, "", true});
  }
  return failures;
}

}  // namespace cutriage::analyzer
