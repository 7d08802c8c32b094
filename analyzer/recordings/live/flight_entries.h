// Which entries of a Flight Recorder dump have finished. Their own states often do not say.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "analyzer/bytes/plain_data.h"
#include "analyzer/model/live_stacks.h"

namespace cutriage::analyzer {

struct DumpEntry {
  PlainData::Id id = 0;
  std::uint32_t group = 0;
  std::string_view name;  // "nccl:send 0->1"
  std::int64_t record = 0;
  std::uint64_t collectives = 0;  // of its group so far, as is `exchanges`
  std::uint64_t exchanges = 0;
  bool is_exchange = false;
  bool has_started = false;
  bool has_finished = false;
  bool is_doubtful = false;  // it has ended, perhaps by timing out
  bool was_overtaken = false;
  bool shows_batches = false;  // its group has had a batch of sends and receives

  [[nodiscard]] bool closes_batch() const { return name.ends_with(":coalesced"); }
  // The back end of PyTorch up to 2.14. Its status counts collectives and exchanges as entries do.
  [[nodiscard]] bool is_of_old_nccl() const { return name.starts_with("nccl:"); }
};

struct GroupStatus {
  std::int64_t enqueued = -1;
  std::int64_t completed = -1;
};

using EntryPlaces = std::vector<std::size_t>;

// Sets `has_finished` and `has_started` in the entries of one group, which are at `places`.
void settle_group(std::vector<DumpEntry>& entries, const EntryPlaces& places,
                  const ProcessGroup& group, GroupStatus status);

// Sets `was_overtaken`, once all groups are settled.
void mark_overtaken(std::vector<DumpEntry>& entries);

}  // namespace cutriage::analyzer
