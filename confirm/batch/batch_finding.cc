#include "confirm/batch/batch_finding.h"

#include <fmt/format.h>

#include <algorithm>

#include "confirm/run/horizon.h"
#include "lib/text/strings.h"

namespace cutriage::confirm {
namespace {

std::string survival_text(const Arm& arm, std::span<const Run> runs) {
  std::string text = "ran to its end";
  for (const Run& run : runs) {
    if (run.arm != arm.name) continue;
    if (run.ending == Ending::completed) return "ran to its end";
    text = "was stopped after " + progress_text(run.progress) + ", so a later peak may not fit";
  }
  return text;
}

}  // namespace

void add_batch_finding(const BatchSearch& search, const Arm& arm, std::span<const Run> runs,
                       analyzer::Report& report) {
  const auto& [option, estimate] = search.start();
  const std::uint64_t survived = search.largest_survived();
  const std::uint64_t failed = search.smallest_failed();
  const auto experiment =
      std::ranges::find(report.experiments, arm.name, &analyzer::Experiment::change);
  if (!report.confirmation || experiment == report.experiments.end() || experiment->runs == 0)
    return;
  report.confirmation->batch = {option.name, option.size, estimate, survived, failed};

  std::string advice;
  if (survived != 0) {
    advice = fmt::format(
        "Use {}, the largest size that survived; {} ran out of memory. The job {}.{}",
        join(with_batch_size(option, survived)), failed, survival_text(arm, runs),
        search.next() ? " The search did not finish, so a size between them may fit." : "");
  } else if (failed == 1) {
    advice = fmt::format("A smaller batch does not help: even {} ran out of memory.",
                         join(with_batch_size(option, 1)));
  } else if (experiment->verdict == analyzer::Verdict::ruled_out) {
    experiment->verdict = analyzer::Verdict::inconclusive;
    experiment->detail += " A smaller size may yet fit.";
  }
  if (!advice.empty() && !report.diagnoses.empty()) {
    std::vector<std::string>& fixes = report.diagnoses.front().fixes;
    // The runs replace the rules' estimate.
    const std::string estimated = fmt::format("Lower {} from ", option.name);
    std::erase_if(fixes, [&](const std::string& fix) { return fix.starts_with(estimated); });
    fixes.insert(fixes.begin(), advice);
  }
}

}  // namespace cutriage::confirm
