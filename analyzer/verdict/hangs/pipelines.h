// Compares the pipelines of a job: groups of one kind whose members send and receive. Ranks at one
// stage of such groups run one program, and ranks at different stages do not.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "analyzer/model/live_stacks.h"

namespace cutriage::analyzer {

class Pipelines {
 public:
  explicit Pipelines(const LiveStacks& live_stacks);

  // Equal for ranks that are at the same stage of each kind of pipeline.
  [[nodiscard]] std::size_t stage_of(int rank) const;

  // Whether the sends and receives that head the rank's queue have been answered: a parallel
  // pipeline has finished them, and its peers have got just as far as this rank's. The `stale`
  // ranks may have got further than their dumps show.
  [[nodiscard]] bool is_answered(int rank, const std::set<int>& stale) const;

 private:
  struct Seat {
    const ProcessGroup* group;
    std::size_t stage;
  };

  [[nodiscard]] const Seat* seat_of(int rank, const ProcessGroup& kind) const;
  [[nodiscard]] bool has_run_in(int mate, int rank, const QueuedOperation& own,
                                const std::set<int>& stale) const;

  const LiveStacks* live_stacks_;
  std::map<int, std::map<std::string_view, Seat>> seats_;  // by rank and kind
};

}  // namespace cutriage::analyzer
