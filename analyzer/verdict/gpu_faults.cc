#include "analyzer/verdict/gpu_faults.h"

#include <algorithm>

#include "analyzer/model/gpu_fault.h"
#include "analyzer/verdict/timeline.h"

namespace cutriage::analyzer {
namespace {

bool is_gpu_fault(const Event& event) { return event.kind == gpu_fault_kind; }

void add_gpu_fault(const Event& event, Report& report) {
  // A line of output seldom says which process printed it.
  const bool is_anonymous = !event.recorded && !event.origin.pid && !event.origin.rank;
  const Origin& origin = is_anonymous ? report.first_failure : event.origin;
  std::vector<Process>& processes = report.processes;
  auto process = std::ranges::find_if(processes, [&](const Process& each) {
    return may_be_one_process(each.origin, origin) && (!origin.pid || each.origin.pid) &&
           (each.origin.host == origin.host || origin.host.empty()) &&
           (origin.pid || origin.rank || !each.origin.pid || each.launches != 0);
  });
  if (process == processes.end()) process = processes.insert(process, {origin});
  if (!process->gpu_fault) process->gpu_fault = gpu_fault_of(event);
}

}  // namespace

void add_gpu_faults(const Evidence& run, Report& report) {
  std::vector<const Event*> faults;
  const auto gather = [&](const Evidence& evidence) {
    for (const Event& event : evidence.events) {
      if (is_gpu_fault(event)) faults.push_back(&event);
    }
  };
  gather(run);
  std::ranges::for_each(run.parts, gather);
  std::ranges::stable_partition(faults, &Event::recorded);
  for (const Event* fault : faults) add_gpu_fault(*fault, report);
}

std::optional<Evidence> without_gpu_faults(const Evidence& run) {
  if (std::ranges::none_of(run.events, is_gpu_fault)) return std::nullopt;
  Evidence rest = run;
  std::erase_if(rest.events, is_gpu_fault);
  return rest;
}

}  // namespace cutriage::analyzer
