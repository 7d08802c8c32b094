#include "analyzer/model/live_stacks.h"

#include <array>

#include "lib/recording/store/job_snapshots.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {

std::size_t LiveStacks::add_stack(const std::vector<recording::Frame>& frames) {
  const auto [entry, is_new] =
      stack_places.try_emplace(recording::stack_key(frames), stacks.size());
  if (is_new) {
    Stack& stack = stacks.emplace_back();
    for (const recording::Frame& frame : frames) stack.push_back({frame});
  }
  return entry->second;
}

std::uint32_t LiveStacks::add_call(CollectiveCall call) {
  const auto [entry, is_new] = call_places.try_emplace(call, calls.size());
  if (is_new) calls.push_back(std::move(call));
  return entry->second;
}

LiveStacks& live_stacks_of(Evidence& evidence) {
  if (!evidence.live_stacks) evidence.live_stacks = std::make_shared<LiveStacks>();
  return *evidence.live_stacks;
}

std::string operation_named(std::string_view name) {
  name.remove_prefix(name.rfind(':') + 1);
  if (name.starts_with("nccl")) name.remove_prefix(4);
  if (name.ends_with("Config")) name.remove_suffix(6);
  std::string lower = lower_case(name);
  const std::string letters = replace_all(lower, "_", "");
  constexpr auto spellings =
      std::to_array<std::pair<std::string_view, const char*>>({{"allreducebarrier", "barrier"},
                                                               {"allreduce", "all_reduce"},
                                                               {"allgather", "all_gather"},
                                                               {"reducescatter", "reduce_scatter"},
                                                               {"alltoall", "all_to_all"},
                                                               {"bcast", "broadcast"}});
  for (const auto& [start, operation] : spellings) {
    if (letters.starts_with(start)) return operation;
  }
  return lower;
}

bool needs_all_ranks(std::string_view operation) {
  return is_one_of(operation, {"all_reduce", "all_gather", "reduce_scatter", "barrier"});
}

}  // namespace cutriage::analyzer
