#include "analyzer/logs/watchdog_lines.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analyzer/model/event_fields.h"

namespace cutriage::analyzer {
namespace {

constexpr std::uint64_t most_ahead = 256;

// Before its first collective a rank prints -1, in some releases as an unsigned number.
std::optional<std::uint64_t> count_in(const Event& event, const std::string& field) {
  const std::optional<double> number = number_of(event, field);
  if (!number) return std::nullopt;
  return *number > 0 && *number < 0x1p53 ? static_cast<std::uint64_t>(*number) : 0;
}

// A line gives the rank within its process group, which is the global rank only in group 0.
std::vector<Origin> origins_of(const Event& event) {
  std::vector<Origin> origins;
  Origin origin = event.origin;
  const auto member = count_in(event, "member");
  if (member && *member < (1U << 20U) && (origin.rank || text_field(event, "group") == "0")) {
    origin.rank = std::max(origin.rank.value_or(0), static_cast<int>(*member));
  }
  if (origin.rank) origins.push_back(origin);
  for (const auto& [rank, host] : event.echoes) origins.push_back({.rank = rank, .host = host});
  return origins;
}

using Logs = std::map<std::pair<int, std::string>, CollectiveLog>;  // by rank and group

void add_state(const Event& event, Logs& logs) {
  const std::string group = "process group " + text_field(event, "group");
  for (const Origin& origin : origins_of(event)) {
    logs[{origin.rank.value_or(0), group}] = {.source = CollectiveLog::watchdog,
                                              .communicator = group,
                                              .origin = origin,
                                              .quote = event.quotes.front(),
                                              .entered = count_in(event, "enqueued").value_or(0),
                                              .completed = count_in(event, "completed")};
  }
}

void add_timeout(const Event& event, Logs& logs, LiveStacks& live_stacks) {
  const std::uint64_t number = count_in(event, "sequence").value_or(0);
  if (number == 0 || event.quotes.empty()) return;
  CollectiveCall call{operation_named(text_field(event, "operation"))};
  const auto elements = count_in(event, "elements");
  if (elements && call.operation == "all_reduce")
    call.shape = fmt::format("{} elements", *elements);
  // Sends and receives are numbered too, and differently in each rank.
  const bool uses_peer =
      call.operation == "send" || call.operation == "recv" || call.operation == "coalesced";
  const std::uint32_t place = live_stacks.add_call(uses_peer ? CollectiveCall() : call);
  for (const Origin& origin : origins_of(event)) {
    const int rank = origin.rank.value_or(0);
    const auto end = logs.lower_bound({rank + 1, ""});
    auto found = std::find_if(logs.lower_bound({rank, ""}), end, [&](const auto& each) {
      return each.second.completed.value_or(0) < number && number <= each.second.entered;
    });
    if (found == end) {
      const CollectiveLog log{CollectiveLog::watchdog, "", origin, {}, number, number - 1};
      found = logs.try_emplace({rank, ""}, log).first;
    }
    CollectiveLog& log = found->second;
    log.last_used_peer = uses_peer;
    if (log.entered - number >= most_ahead) continue;
    log.quote = event.quotes.front();
    log.latest.resize(std::max(log.latest.size(), log.entered - number + 1));
    log.latest[log.latest.size() - 1 - (log.entered - number)].call = place;
  }
}

}  // namespace

void add_watchdog_logs(const std::vector<Event>& events, LiveStacks& live_stacks) {
  Logs logs;
  for (const Event& event : events) {
    if (event.kind == "collective_state" && !event.quotes.empty()) add_state(event, logs);
  }
  for (const Event& event : events) {
    if (event.kind == "collective_timeout") add_timeout(event, logs, live_stacks);
  }
  std::set<std::string> point_to_point;  // groups
  for (const auto& [key, log] : logs) {
    if (log.last_used_peer) point_to_point.insert(key.second);
  }
  for (auto& [key, log] : logs) {
    if (!point_to_point.contains(key.second)) live_stacks.logs.push_back(std::move(log));
  }
}

}  // namespace cutriage::analyzer
