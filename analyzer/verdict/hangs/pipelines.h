// Compares the pipelines of a job: groups of one kind whose members send and receive. Ranks at one
// stage of such groups run one program, and ranks at different stages do not.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

#include "analyzer/model/live_stacks.h"

namespace cutriage::analyzer {

using QueueSpan = std::span<const QueuedOperation>;

// Equal for ranks that are at one call of one program, also in different groups of one kind.
using ProgramPlace = std::tuple<std::int64_t, std::uint64_t, QueuedOperation::Kind,
                                std::string_view, std::string_view, std::size_t, std::size_t>;

// What the peer has open for the rank's oldest send or receive, if anything. Between two ranks of a
// group, they pair off in their order.
const QueuedOperation* find_answer(const FlightRecord& peer, std::uint32_t group, int rank,
                                   QueuedOperation::Kind kind);

class Pipelines {
 public:
  explicit Pipelines(const LiveStacks& live_stacks);

  [[nodiscard]] ProgramPlace place_of(int rank, const QueuedOperation& own) const;

  // Whether all of a batch of the rank's sends and receives has been answered: a parallel pipeline
  // has finished it, and its peers have got no further than this rank's. The `stale` ranks may have
  // got further than their dumps show.
  [[nodiscard]] bool is_answered(int rank, QueueSpan batch, const std::set<int>& stale) const;

 private:
  struct Seat {
    const ProcessGroup* group;
    std::size_t stage;
  };

  [[nodiscard]] const Seat* seat_of(int rank, const ProcessGroup& kind) const;
  // How well the mate's pipeline shows that the rank's send or receive has been answered.
  [[nodiscard]] int weigh_mate(int mate, int rank, const QueuedOperation& own,
                               const std::set<int>& stale) const;

  const LiveStacks* live_stacks_;
  std::map<int, std::map<std::string_view, Seat>> seats_;  // by rank and kind
  std::map<int, std::size_t> stages_;  // by rank: a hash of its stage in each kind of pipeline
  std::map<std::size_t, std::vector<int>> ranks_at_;  // by that hash, ascending
};

}  // namespace cutriage::analyzer
