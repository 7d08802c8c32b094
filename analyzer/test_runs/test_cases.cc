#include "analyzer/test_runs/test_cases.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "analyzer/model/event_fields.h"
#include "analyzer/model/frame_names.h"
#include "analyzer/model/test_frames.h"
#include "analyzer/test_runs/claim.h"
#include "analyzer/test_runs/test_processes.h"
#include "analyzer/test_runs/test_results.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

using Outcome = TestResult::Outcome;
using Runner = TestResult::Runner;

bool ends_process(const Event& event) {
  return is_one_of(event.kind, {"crash", "last_seen", "oom_victim"});
}

bool is_incident(const Event& event) {
  return event.recorded && event.origin.pid &&
         (ends_process(event) ||
          is_one_of(event.kind, {"cuda_error", "device_oom", "host_refusal", "cupti_error"}));
}

bool may_be_of_a_test(const Event& event, bool in_shared_stream) {
  if (std::ranges::none_of(event.stack, &Frame::python)) return in_shared_stream;
  return runner_in(event.stack) != Runner::other ||
         std::ranges::any_of(event.stack,
                             [](const Frame& frame) { return frame.function.starts_with("test"); });
}

class EvidenceSplitter {
 public:
  explicit EvidenceSplitter(Evidence& job)
      : job_(&job),
        remarks_(take_remarks(job.tests)),
        tests_(merged_tests(std::exchange(job.tests, {}))),
        processes_(job, tests_) {
    for (const Event& event : job.events) {
      if (event.kind != "job") continue;
      is_supervised_ = true;
      job_pid_ = event.origin.pid;
      job_died_ = job_died_ || event.fields.contains("signal") ||
                  number_of(event, "exit_code").value_or(0) > 128;
    }
    for (const Event& event : job.events) {
      if (!event.recorded || event.kind != "crash") continue;
      has_own_crash_ = has_own_crash_ || event.origin.pid == job_pid_;
      last_to_crash_ = event.origin.pid;
    }
    for (const TestResult& test : tests_) {
      if (test.outcome == Outcome::failed) add_claims(test);
      if (test.outcome == Outcome::unfinished) running_.push_back(&test);
    }
  }

  TestCases take() {
    TestCases cases{.was_cut_short = !running_.empty()};
    if (running_.size() == 1) cases.running = running_.front()->name;
    std::vector<Event> rest;
    for (Event& event : job_->events) {
      if (!is_incident(event) || stays_with_job(event)) rest.push_back(std::move(event));
    }
    job_->events = std::move(rest);
    name_by_crash(cases);
    for (Claim& claim : claims_) cases.failed.push_back(case_of(std::move(claim), *job_));
    cases.has_odd_exit = odd_exit(*job_, tests_, remarks_) != nullptr;
    cases.others = other_failures(*job_, tests_, remarks_);
    if (!running_.empty())
      cases.others.push_back({"unfinished", running_.front()->quote, cases.running, true});
    drop_what_is_left_over(cases);
    return cases;
  }

 private:
  void add_claims(const TestResult& test) {
    const std::string stop = stop_of(test.ending);
    const std::size_t first = claims_.size();
    bool has_unfinished_part = false;
    for (const TestResult& part : test.parts) {
      const bool is_unfinished = part.outcome == Outcome::unfinished;
      has_unfinished_part = has_unfinished_part || is_unfinished;
      const bool is_named = !part.name.empty() && part.name != test.name;
      claims_.push_back({&part, is_named ? test.name + ": " + part.name : test.name,
                         part.worker.empty() ? "" : test.name + part.worker,
                         is_unfinished ? stop : "", is_unfinished || !part.ending.empty()});
      if (is_unfinished && part.events.empty()) claims_.back().outer_events = &test.events;
    }
    if (test.parts.empty() || (!stop.empty() && !has_unfinished_part)) {
      claims_.push_back({&test, test.name, test.worker, stop,
                         test.runner == Runner::ctest ? !stop.empty() : !test.ending.empty()});
    }
    for (std::size_t index = first; index < claims_.size(); ++index) {
      claims_of_[test.runner == Runner::ctest ? &test : nullptr].push_back(index);
      by_name_.emplace(without_folders(claims_[index].test->name), index);
    }
  }

  template <typename Test>
  Claim* first_claim(const TestResult* suite, Test test) {
    for (const std::size_t index : claims_of_[suite]) {
      if (test(claims_[index])) return &claims_[index];
    }
    return nullptr;
  }

  // A test may catch an error that it provokes, so pytest's report must show such an error too.
  static bool may_own(const Claim& claim, const Event& event) {
    if (claim.test->runner == Runner::googletest)
      return claim.is_unfinished || !ends_process(event);
    return claim.is_unfinished || std::ranges::any_of(claim.test->events, [](const Event& own) {
             return is_one_of(own.kind, {"cuda_error", "device_oom", "library_error", "crash",
                                         "host_memory_error", "kernel_assertion"});
           });
  }

  Claim* claim_for(const Event& event, const TestResult* suite) {
    const Runner runner = runner_in(event.stack);
    const std::string started_by = runner == Runner::other ? processes_.pytest_test_of(event) : "";
    if (!started_by.empty()) {
      const auto named = by_name_.find(started_by);
      return named == by_name_.end() ? nullptr : &claims_[named->second];
    }
    if (test_frame(event.stack) != nullptr) {
      Claim* claim = first_claim(suite, [&](const Claim& each) {
        return is_in_test(event.stack, *each.test) && may_own(each, event);
      });
      if (claim != nullptr) return claim;
    }
    if (suite == nullptr) return nullptr;
    return first_claim(suite, [&](const Claim& each) {
      const bool is_other_test =
          test_frame(event.stack) != nullptr && each.test != suite && !each.test->name.empty();
      if (each.is_unfinished)
        return !is_other_test && (ends_process(event) || runner == Runner::other);
      return each.test == suite && runner == Runner::other;
    });
  }

  static void assign(Event event, Claim& claim) {
    if (runner_in(event.stack) != Runner::other) {
      // The process went on to the next test, which does not show that this test recovered.
      for (const char* field : {"launches_after", "seconds_before_end"}) event.fields.erase(field);
    }
    if (event.kind == "crash" && runner_in(event.stack) == Runner::googletest) {
      // All crashes but the last belong to death tests.
      if (is_one_of(claim.stop, {"timeout", "SIGKILL"})) return;
      std::erase_if(claim.recorded, [](const Event& each) { return each.kind == "crash"; });
    }
    claim.recorded.push_back(std::move(event));
  }

  [[nodiscard]] bool may_have_ended_job(const Event& event) const {
    const Runner runner = runner_in(event.stack);
    if (!is_supervised_ || (ends_process(event) && event.origin.pid == job_pid_)) return true;
    const auto is_running = [&](const TestResult* test) {
      if (runner == Runner::other)
        return without_folders(test->name) == processes_.pytest_test_of(event);
      const bool is_known = !test->name.empty() && test_frame(event.stack) != nullptr;
      return is_known ? is_in_test(event.stack, *test) : ends_process(event);
    };
    if (runner == Runner::other && processes_.pytest_test_of(event).empty()) return true;
    if (job_->failed == false || (event.kind == "crash" && has_own_crash_)) return false;
    if (event.kind == "crash" && runner == Runner::googletest && event.origin.pid != last_to_crash_)
      return false;
    if (!running_.empty()) return std::ranges::any_of(running_, is_running);
    return runner != Runner::other && ends_process(event) &&
           (job_died_ || runner == Runner::pytest);
  }

  bool stays_with_job(const Event& event) {
    const TestResult* suite = processes_.ctest_test_of(event);
    Claim* claim =
        suite == nullptr || suite->outcome == Outcome::failed ? claim_for(event, suite) : nullptr;
    if (claim == nullptr && (suite == nullptr || suite->outcome == Outcome::unfinished) &&
        may_have_ended_job(event)) {
      return true;
    }
    if (claim != nullptr) assign(event, *claim);
    if (event.kind == "crash" && claim == nullptr) meant_to_crash_.insert(event.origin.pid);
    return false;
  }

  // Without --verbose, pytest does not say which test it starts.
  void name_by_crash(TestCases& cases) const {
    for (const Event& event : job_->events) {
      if (!ends_process(event) || runner_in(event.stack) == Runner::other) continue;
      if (event.origin.pid == job_pid_ || claims_.empty()) cases.was_cut_short = true;
      const Frame* frame = test_frame(event.stack);
      if (cases.was_cut_short && cases.running.empty() && frame != nullptr)
        cases.running = name_of(*frame);
    }
  }

  static std::string name_of(const Frame& test) {
    if (test.python) return base_name(test.file) + "::" + test.function;
    std::string name = short_function(test.function);
    name.erase(std::min(name.rfind("_Test::TestBody"), name.size()));
    name.erase(0, name.rfind(':') + 1);
    if (std::ranges::count(name, '_') == 1) name[name.find('_')] = '.';
    return name;
  }

  // Drops what tests printed on the stream that the runner does not use: nothing ties it to a test.
  void drop_what_is_left_over(const TestCases& cases) {
    std::erase_if(job_->processes,
                  [&](const Process& each) { return meant_to_crash_.contains(each.origin.pid); });
    std::erase_if(job_->events, [&](const Event& each) {
      return !claims_.empty() && each.kind == "fatal_line" && !each.quotes.empty() &&
             contains(each.quotes.front().text, "[  FAILED  ]");
    });
    if (tests_.empty() || !is_supervised_) return;
    const std::string& with_tests = tests_.front().quote.source;
    const auto is_in_other_stream = [&](const Event& event) {
      return !event.recorded && !event.quotes.empty() &&
             event.quotes.front().source != with_tests &&
             event.quotes.front().source.starts_with(job_->folder) && !with_tests.empty();
    };
    if (!claims_.empty() && !cases.was_cut_short && !job_died_) {
      const bool is_shared = shares_stderr(tests_, job_->command);
      std::erase_if(job_->events, [&](const Event& each) {
        return (is_incident(each) && !cases.has_odd_exit) ||
               (is_in_other_stream(each) && may_be_of_a_test(each, is_shared));
      });
    } else if (running_.size() == 1 && running_.front()->runner == Runner::googletest) {
      constexpr std::uint64_t final_lines = 3;
      std::uint64_t last = 0;
      bool has_fault = false;
      for (const Event& event : job_->events) {
        if (is_in_other_stream(event)) last = std::max(last, event.quotes.front().line);
        if (event.recorded && event.kind == "crash")
          has_fault = text_field(event, "signal") != "SIGABRT";
      }
      std::erase_if(job_->events, [&](const Event& each) {
        return is_in_other_stream(each) &&
               (has_fault || each.quotes.front().line + final_lines < last);
      });
    }
  }

  Evidence* job_;
  std::vector<TestResult> remarks_;
  std::vector<TestResult> tests_;
  TestProcesses processes_;
  std::vector<const TestResult*> running_;
  std::vector<Claim> claims_;
  // Indexes into claims_, by the CTest test that ran them, or else under null.
  std::map<const TestResult*, std::vector<std::size_t>> claims_of_;
  std::map<std::string, std::size_t> by_name_;
  std::set<std::optional<int>> meant_to_crash_;
  std::optional<int> job_pid_;
  std::optional<int> last_to_crash_;
  bool is_supervised_ = false;
  bool job_died_ = false;
  bool has_own_crash_ = false;
};

// No test explains why this part of the job failed.
void add_exit_of(const Evidence& part, TestCases& cases) {
  for (const Event& event : part.events) {
    const double code = number_of(event, "exit_code").value_or(0);
    if (event.kind == "job" && code != 0 && !event.quotes.empty())
      cases.others.push_back({"exit code", event.quotes.front(), fmt::to_string(code), true});
  }
}

}  // namespace

TestCases take_test_cases(Evidence& job) {
  TestCases cases = EvidenceSplitter(job).take();
  // Under a launcher, each rank may have run the same tests.
  std::set<std::string> names;
  for (Evidence& part : job.parts) {
    TestCases more = EvidenceSplitter(part).take();
    const std::size_t before = cases.failed.size();
    std::ranges::move(more.others, std::back_inserter(cases.others));
    if (more.failed.empty()) add_exit_of(part, cases);
    for (TestCase& test : more.failed) {
      test.evidence.facts = job.facts;
      if (!names.contains(test.name)) cases.failed.push_back(std::move(test));
    }
    for (std::size_t i = before; i < cases.failed.size(); ++i) names.insert(cases.failed[i].name);
    cases.was_cut_short = cases.was_cut_short || more.was_cut_short;
    cases.has_odd_exit = cases.has_odd_exit || more.has_odd_exit;
    if (cases.running.empty()) cases.running = more.running;
  }
  return cases;
}

}  // namespace cutriage::analyzer
