#include "analyzer/recordings/cuda/profiler_events.h"

#include <fmt/format.h>

#include <array>

namespace cutriage::analyzer {
namespace {

constexpr std::array actions{"subscribe", "leave", "start", "stop", "start-range", "stop-range"};
constexpr std::array back_end_states{"",        "no-driver", "not-installed", "no-cupti",
                                     "refused", "gave-way",  "running"};

}  // namespace

void add_profiler_events(ProcessEvents& events, Process& process) {
  const recording::CudaUse& cuda = events.process().cuda;
  for (const recording::ProfilerCall& call : cuda.profiler_calls) {
    const std::string action = actions.at(static_cast<std::size_t>(call.action));
    const Stack stack = stack_numbered(events.stacks().sites, call.site);
    process.profiler_calls.push_back({call.time_ns, call.function, action, call.result, stack});
    const bool refused = call.result != 0;
    if (refused && action != "subscribe" && action != "start") continue;
    Event& event =
        events.add(refused ? "cupti_error" : "profiler_call", call.time_ns,
                   refused ? fmt::format("{} returned error {}", call.function, call.result)
                           : call.function + " succeeded");
    event.stack = stack;
    if (refused) {
      event.fields["code"] = static_cast<double>(call.result);
      event.fields["launches_after"] = static_cast<double>(cuda.launches - call.launches);
    } else {
      event.fields["action"] = action;
      event.fields["seconds"] =
          static_cast<double>(call.time_ns - events.process().created_ns) / 1e9;
    }
  }
  if (cuda.back_end == recording::BackEnd::not_asked) return;
  Fields& fields = events.add("cupti_back_end", events.process().created_ns, "").fields;
  fields["state"] = std::string(back_end_states.at(static_cast<std::size_t>(cuda.back_end)));
  fields["code"] = static_cast<double>(cuda.back_end_result);
}

}  // namespace cutriage::analyzer
