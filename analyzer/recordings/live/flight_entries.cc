#include "analyzer/recordings/live/flight_entries.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

namespace cutriage::analyzer {
namespace {

constexpr std::size_t most_stray_exchanges = 4;

// The entries of a batch stay "scheduled" for ever. Only the entry that closes it has a state,
// and a dump of active entries leaves that out once it has completed.
void settle_exchanges(std::vector<DumpEntry>& entries, const EntryPlaces& places,
                      GroupStatus status) {
  std::map<std::uint64_t, EntryPlaces> batches;
  bool has_batches = false;
  for (const std::size_t place : places) {
    has_batches |= entries[place].shows_batches;
    if (entries[place].is_exchange) batches[entries[place].exchanges].push_back(place);
  }
  EntryPlaces stray;  // single ones that are older than the last to complete
  for (const auto& [sequence, batch] : batches) {
    const DumpEntry last = entries[batch.back()];
    const bool is_closed = last.closes_batch();
    for (const std::size_t place : batch) {
      DumpEntry& entry = entries[place];
      entry.has_started |= last.has_started;
      entry.has_finished |=
          entry.is_doubtful || (is_closed ? last.has_finished : batch.size() > 1 && sequence != 0);
    }
    if (!is_closed && !last.has_finished && last.is_of_old_nccl() &&
        std::cmp_less_equal(sequence, status.completed)) {
      stray.push_back(batch.back());
      // Had it been on its own, the very one that completed last would not be listed as active.
      has_batches |= last.collectives == 0 && std::cmp_equal(sequence, status.completed);
    }
  }
  if (stray.size() <= most_stray_exchanges && !has_batches) return;
  for (const std::size_t place : stray) entries[place].has_finished = true;
}

}  // namespace

// A group's collectives finish in their order.
void settle_group(std::vector<DumpEntry>& entries, const EntryPlaces& places,
                  const ProcessGroup& group, GroupStatus status) {
  settle_exchanges(entries, places, status);
  const bool has_counts = !group.has_exchanges && entries[places.back()].is_of_old_nccl();
  std::uint64_t finished = has_counts ? std::max<std::int64_t>(status.completed, 0) : 0;
  for (const std::size_t place : places | std::views::reverse) {
    DumpEntry& entry = entries[place];
    if (entry.is_exchange) continue;
    entry.has_finished |= entry.collectives <= finished;
    if (entry.has_finished) finished = std::max(finished, entry.collectives);
    if (entry.is_doubtful && !entry.has_finished) finished = entry.collectives - 1;
  }
}

void mark_overtaken(std::vector<DumpEntry>& entries) {
  for (std::size_t i = entries.size(); i-- > 1;) {
    const DumpEntry& next = entries[i];
    entries[i - 1].was_overtaken =
        next.has_finished || next.was_overtaken || next.record > entries[i - 1].record + 1;
  }
}

}  // namespace cutriage::analyzer
