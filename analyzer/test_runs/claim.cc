#include "analyzer/test_runs/claim.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <set>

#include "analyzer/model/event_fields.h"
#include "analyzer/model/test_frames.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

bool describes_process(const Event& event) {
  return event.recorded &&
         is_one_of(event.kind,
                   {"process", "device_use", "device_site", "device_sharer", "pending_work",
                    "pending_kernel", "gpu_tensors", "tensor_site", "tensor_growth",
                    "misused_block", "profiler_attached", "profiler_call", "host_holder"});
}

void add_ending(const Claim& claim, std::vector<Event>& events) {
  const Quote& quote = claim.test->quote;
  if (claim.stop == "SIGKILL") {
    events.push_back({.kind = "killed", .quotes = {quote}});
  } else if (claim.stop.starts_with("SIG")) {
    events.push_back({.kind = "crash",
                      .fields = {{"signal", claim.stop}, {"from_shell", true}},
                      .quotes = {quote}});
  }
  events.push_back({.kind = "failed_test",
                    .fields = {{"name", claim.test->name.empty() ? claim.name : claim.test->name},
                               {"stopped", claim.stop.empty() && claim.is_unfinished ? "unfinished"
                                                                                     : claim.stop}},
                    .quotes = {quote}});
}

}  // namespace

TestCase case_of(Claim claim, const Evidence& job) {
  TestCase result{claim.name, claim.recorded.empty() ? claim.worker : ""};
  Evidence& evidence = result.evidence;
  std::set<std::optional<int>> pids;
  for (const Event& event : claim.recorded) pids.insert(event.origin.pid);
  if (std::ranges::any_of(claim.recorded, [](const Event& each) {
        return runner_in(each.stack) == TestResult::Runner::pytest;
      }))
    result.worker = claim.worker;
  for (const Event& event : job.events) {
    if (describes_machine(event) || (describes_process(event) && pids.contains(event.origin.pid))) {
      evidence.events.push_back(event);
    }
  }
  std::ranges::move(claim.recorded, std::back_inserter(evidence.events));
  std::ranges::copy(claim.outer_events != nullptr ? *claim.outer_events : claim.test->events,
                    std::back_inserter(evidence.events));
  add_ending(claim, evidence.events);
  evidence.facts = job.facts;
  evidence.environment = job.environment;
  evidence.failed = true;
  return result;
}

}  // namespace cutriage::analyzer
