#include "analyzer/readers/host/memory_events.h"

namespace cutriage::analyzer {
namespace {

void add_refusals(ProcessEvents& events) {
  for (const recording::Failure& refusal : events.process().host_refusals.kept) {
    Event& event =
        events.add_failure("host_refusal", refusal, "was refused", events.stacks().host_refusals);
    if (refusal.address_space_limit != 0)
      event.fields["limit"] = static_cast<double>(refusal.address_space_limit);
  }
}

}  // namespace

void add_host_memory_events(const std::filesystem::path& /*folder*/,
                            std::vector<ProcessEvents>& processes, TimedEvents& /*events*/,
                            Evidence& /*evidence*/) {
  for (ProcessEvents& process : processes) add_refusals(process);
}

std::vector<MemorySite> host_sites_of(const RecordedProcess& /*recorded*/) { return {}; }

}  // namespace cutriage::analyzer
