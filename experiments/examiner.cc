#include "experiments/examiner.h"

#include <algorithm>

#include "analyzer/diagnosis/failed_tests.h"
#include "analyzer/evidence/frame_names.h"
#include "analyzer/readers/inputs.h"
#include "experiments/failure.h"
#include "supervisor/name_stacks.h"

namespace cutriage::experiments {
namespace {

using analyzer::Evidence;
using analyzer::Report;

Evidence without_recordings(Evidence evidence) {
  std::erase_if(evidence.events, [](const analyzer::Event& event) {
    return event.recorded && event.kind != "job" && event.kind != "hang";
  });
  evidence.processes.clear();
  evidence.parts.clear();
  return evidence;
}

std::string innermost_line(const analyzer::Stack& stack) {
  for (const analyzer::Frame& frame : stack) {
    if (frame.kind.empty() && !frame.file.empty() && frame.line > 0)
      return analyzer::frame_label(frame) + " (" + analyzer::frame_place(frame) + ")";
  }
  return "";
}

}  // namespace

std::string last_line(std::string_view text) {
  constexpr std::size_t longest = 300;
  text = text.substr(0, text.find_last_not_of('\n') + 1);
  return std::string(text.substr(text.rfind('\n') + 1, longest));
}

Evidence Examiner::read(const std::filesystem::path& recording) {
  return analyzer::read_inputs(
      {recording.string()}, formats_,
      {.name_stacks = [](const auto& process) { return supervisor::name_stacks(process); }});
}

Report Examiner::report(const std::filesystem::path& recording) {
  return analyzer::report_with_tests(judge_, read(recording));
}

// Leaves the evidence in the sandbox.
Failure Examiner::failure_in(Evidence& evidence, const Report& report, std::string_view errors) {
  const std::vector<analyzer::Finding> findings = judge_.find(evidence);
  if (report.diagnoses.empty()) return {"unexplained"};
  const analyzer::Diagnosis& best = report.diagnoses.front();
  const analyzer::Event* event = nullptr;
  for (const analyzer::Finding& finding : findings) {
    if (finding.rule->id != best.rule) continue;
    const bool is_best = finding.diagnosis.summary == best.summary;
    if (event == nullptr || is_best) event = &evidence.events[finding.event];
    if (is_best) break;
  }
  // A test is judged by itself, from events that are not among the job's.
  const analyzer::Event stated{.kind = best.test.empty() ? best.cause : "test " + best.test,
                               .quotes = {{best.summary}}};
  return failure_of(event != nullptr && best.test.empty() ? *event : stated, best, errors);
}

std::string Examiner::how_undone(const Arm& arm, const Evidence& evidence) {
  for (const analyzer::Change& change : arm.changes) {
    for (const auto& [name, value] : evidence.environment) {
      const auto is_name = [&](const auto& each) { return each.first == name; };
      const auto wanted = std::ranges::find_if(change.set, is_name);
      const auto is_unset = [&](const std::string& pattern) {
        return analyzer::is_found("^(?:" + pattern + ")$", name);
      };
      const bool differs = wanted != change.set.end() ? wanted->second != value
                                                      : std::ranges::any_of(change.unset, is_unset);
      // The supervisor and many tools add to search paths, and a tool that locates sets its own.
      const bool was_added_to =
          name == "LD_PRELOAD" || (name.ends_with("_PATH") && wanted != change.set.end() &&
                                   value.find(wanted->second) != std::string::npos);
      if (differs && !was_added_to && !arm.locates) return "the job itself sets " + name;
    }
  }
  if (arm.rule == nullptr || !arm.rule->still_there || evidence.events.empty()) return "";
  analyzer::enter_job(judge_.sandbox(), evidence, "");
  return judge_.sandbox().holds(arm.rule->still_there) ? "the " + arm.suspect + " was still there"
                                                       : "";
}

void Examiner::describe(const std::filesystem::path& recording, std::string_view errors,
                        const Arm* arm, Run& run) {
  Evidence evidence = read(recording);
  if (arm == nullptr || arm->without_injector || arm->locates) {
    Evidence bare = without_recordings(evidence);
    const Report of_output = analyzer::report_with_tests(judge_, bare);
    run.unrecorded = failure_in(bare, of_output, errors);
    // A recording has only the host's side, and a sanitizer prints the kernel's own line.
    if (!of_output.diagnoses.empty()) run.place = innermost_line(of_output.diagnoses.front().stack);
  }
  const Report report = analyzer::report_with_tests(judge_, evidence);
  run.failure = failure_in(evidence, report, errors);
  if (arm != nullptr) run.undone = how_undone(*arm, evidence);
  if (report.diagnoses.empty()) {
    run.summary = "The job failed, and its supervisor did not see how.";
    return;
  }
  const analyzer::Diagnosis& best = report.diagnoses.front();
  run.summary = best.summary;
  if (run.place.empty()) run.place = innermost_line(best.stack);
  if (const std::string line = last_line(errors); best.cause == "unknown" && !line.empty())
    run.summary += " Its last line was: " + line;
}

analyzer::Leads Examiner::leads(const analyzer::Invocation& invocation,
                                const std::optional<std::filesystem::path>& recording) {
  Evidence evidence = recording ? read(*recording) : analyzer::evidence_of(invocation);
  analyzer::add_environment(invocation, evidence);
  const Report report = analyzer::report_with_tests(judge_, evidence);
  std::string cause = recording ? "unknown" : "";
  if (!report.diagnoses.empty()) cause = report.diagnoses.front().cause;
  judge_.find(evidence);
  analyzer::enter_job(judge_.sandbox(), evidence, cause);
  return analyzer::find_leads(*book_, judge_.sandbox(), invocation, cause, report.suspects);
}

}  // namespace cutriage::experiments
