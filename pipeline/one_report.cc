#include "pipeline/one_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/store/run_folder.h"
#include "lib/recording/store/run_summary.h"
#include "pipeline/analysis.h"
#include "pipeline/output.h"
#include "supervisor/peers/shared_folder.h"

namespace cutriage::pipeline {
namespace {

using namespace std::chrono_literals;
using supervisor::claim;
using supervisor::is_claimed;

constexpr auto longest_wait_for_cause = 3s;
constexpr auto longest_wait_for_report = 30s;
constexpr auto longest_wait_for_first = 5s;
constexpr auto longest_poll = 1s;
constexpr auto hurried_naming = 200ms;

namespace mark = recording::mark;

std::string first_is(int rank) { return fmt::format("{}{}", mark::first_is, rank); }

// Polls less and less often, since thousands of ranks may be asking one file server.
template <typename Condition>
void wait_until(os::Clock::duration limit, Condition holds) {
  const os::Clock::time_point start = os::Clock::now();
  while (!holds() && os::Clock::now() - start < limit) {
    std::this_thread::sleep_for(
        std::clamp<os::Clock::duration>((os::Clock::now() - start) / 4, 20ms, longest_poll));
  }
}

std::string cause_of(const analyzer::Report& report) {
  return report.diagnoses.empty() ? "" : report.diagnoses.front().cause;
}

bool has_own_cause(const analyzer::Report& report) {
  const std::string cause = cause_of(report);
  return !cause.empty() && !cause.starts_with("dist.") && !cause.starts_with("job.") &&
         cause != "unknown" &&
         report.diagnoses.front().confidence != analyzer::Confidence::possible;
}

// After a launcher's SIGTERM comes its SIGKILL.
bool was_told_to_stop(const recording::RunSummary& run) {
  return (run.signal == SIGTERM && !recording::has_stopped_itself(run, SIGTERM)) ||
         recording::was_told_to_end(run);
}

bool is_waiting_for_report(const fs::path& job, int rank) {
  try {
    const fs::path part = job / fmt::format("{}{}", recording::rank_prefix, rank);
    const recording::RunSummary run = recording::read_summary(part / recording::summary_name);
    return recording::has_failed(run) && !was_told_to_stop(run);
  } catch (const std::runtime_error&) {
    return false;
  }
}

// Tries again while the cause is only a lost peer: the rank that failed first may still be exiting.
analyzer::Report diagnose_job(const fs::path& job, const ReportOptions& options, bool is_hurried) {
  analyzer::Report report;
  wait_until(is_hurried ? 0s : longest_wait_for_cause, [&] {
    report = diagnose({job.string()}, options);
    return cause_of(report) != "dist.peer-died";
  });
  return report;
}

// A launcher takes the first rank that it sees end for the one that failed, and exits as it did.
void let_first_rank_leave_first(const fs::path& job, int rank) {
  if (is_claimed(job, first_is(rank))) {
    claim(job, mark::first_is_leaving);
  } else if (is_claimed(job, mark::first_is_known)) {
    wait_until(longest_wait_for_first, [&] { return is_claimed(job, mark::first_is_leaving); });
    std::this_thread::sleep_for(200ms);
  }
}

// A rank that only lost its peer would ask for a retry, whatever the peer died of.
void share_verdict(const fs::path& job, const std::string& verdict) {
  try {
    if (!verdict.empty()) os::replace_file(job / recording::verdict_name, verdict);
  } catch (const std::system_error&) {
    return;  // each supervisor then uses its own verdict
  }
}

bool take_shared_verdict(const fs::path& job, const VerdictChannel& verdicts) {
  try {
    verdicts.deliver(os::read_file(job / recording::verdict_name));
    return true;
  } catch (const std::system_error&) {
    return false;
  }
}

}  // namespace

void run_hook_once(const fs::path& job, const recording::RunSummary& run,
                   std::chrono::seconds limit, const std::function<void()>& hook) {
  if (run.placement.job.empty() || job.empty()) return hook();
  if (claim(job, mark::hook_begun)) {
    hook();
    claim(job, mark::hook_done);
  } else if (!was_told_to_stop(run)) {
    wait_until(limit, [&] { return is_claimed(job, mark::hook_done); });
  }
  // The rank that failed first must still leave first, and it may only just be polling.
  if (!was_told_to_stop(run) && is_claimed(job, mark::first_is_known) &&
      !is_claimed(job, first_is(run.placement.number)))
    std::this_thread::sleep_for(longest_poll + 200ms);
}

void report_once(const fs::path& folder, ReportOptions options, const VerdictChannel& verdicts) {
  const auto settle = [&](const analyzer::Report& report) {
    std::string verdict = verdicts.summarize ? verdicts.summarize(report) : "";
    verdicts.deliver(verdict);
    return verdict;
  };
  const auto announce = [&](analyzer::Report report) {
    announce_failure(std::move(report), options.output, STDERR_FILENO);
  };
  verdicts.deliver("");  // forgets the verdict on a hang that the job got over
  const fs::path summary = folder / recording::summary_name;
  const recording::RunSummary run =
      fs::exists(summary) ? recording::read_summary(summary) : recording::RunSummary();
  if (recording::got_sigterm(run)) options.naming_deadline = os::Clock::now() + hurried_naming;
  if (run.placement.job.empty() || !recording::is_named_like_a_part(folder)) {
    analyzer::Report report = diagnose({folder.string()}, options);
    settle(report);
    announce(std::move(report));
    return;
  }
  const fs::path job = folder.parent_path();
  const bool is_hurried = was_told_to_stop(run);
  if (claim(job, mark::reporting)) {
    analyzer::Report report = diagnose_job(job, options, is_hurried);
    share_verdict(job, settle(report));
    claim(job, std::string(mark::told) + cause_of(report));
    if (const auto first = report.first_failure.rank; first && is_waiting_for_report(job, *first)) {
      claim(job, first_is(*first));
      claim(job, mark::first_is_known);
    }
    announce(std::move(report));
    claim(job, mark::reported);
  } else if (!is_hurried) {
    wait_until(longest_wait_for_report, [&] { return is_claimed(job, mark::reported); });
    analyzer::Report own = diagnose({folder.string()}, options);
    const bool has_new_cause =
        has_own_cause(own) && claim(job, std::string(mark::told) + cause_of(own));
    if (has_new_cause || !take_shared_verdict(job, verdicts)) settle(own);
    if (has_new_cause) announce(std::move(own));
  } else if (verdicts.summarize && !take_shared_verdict(job, verdicts)) {
    settle(diagnose({folder.string()}, options));
  }
  if (!is_hurried) let_first_rank_leave_first(job, run.placement.number);
}

}  // namespace cutriage::pipeline
