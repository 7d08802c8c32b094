#include "confirm/run/examiner.h"

#include "analyzer/inputs/inputs.h"
#include "analyzer/model/frame_names.h"
#include "analyzer/test_runs/failed_tests.h"
#include "confirm/plan/lost_variable.h"
#include "confirm/run/failure.h"
#include "supervisor/crash/name_stacks.h"

namespace cutriage::confirm {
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
  return analyzer::read_inputs({recording.string()}, formats_,
                               {.name_stacks = [](const auto& process) {
                                 return supervisor::name_stacks_for_report(process);
                               }});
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

bool Examiner::is_still_there(const Arm& arm, const Evidence& evidence) {
  if (arm.rule == nullptr || !arm.rule->still_there || evidence.events.empty()) return false;
  analyzer::enter_job(judge_.sandbox(), evidence, "");
  return judge_.sandbox().holds(arm.rule->still_there);
}

void Examiner::describe(const std::filesystem::path& recording, std::string_view errors,
                        const Arm* arm, const analyzer::Invocation& variant, Run& run) {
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
  run.kernel_fault = kernel_fault_in(evidence, report);
  // A tool that locates sets its own variables.
  if (arm != nullptr && !arm->locates) {
    run.undone = is_still_there(*arm, evidence)
                     ? "the " + arm->suspect + " was still there"
                     : lost_variable(*arm, variant, recording, report.first_failure.pid);
  }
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

Plan Examiner::plan(const analyzer::Invocation& invocation, const std::vector<std::string>& tries,
                    const std::optional<std::filesystem::path>& recording) {
  Evidence evidence = recording ? read(*recording) : analyzer::evidence_of(invocation);
  analyzer::add_environment(invocation, evidence);
  const Report report = analyzer::report_with_tests(judge_, evidence);
  std::string cause = recording ? "unknown" : "";
  if (!report.diagnoses.empty()) cause = report.diagnoses.front().cause;
  judge_.find(evidence);
  analyzer::enter_job(judge_.sandbox(), evidence, cause);
  return make_plan(
      invocation, tries,
      analyzer::find_leads(*book_, judge_.sandbox(), invocation, cause, report.suspects),
      batch_start(invocation.words, evidence));
}

}  // namespace cutriage::confirm
