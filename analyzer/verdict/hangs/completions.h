// What the members of each communicator show to have become of a collective that one of them lists
// as unfinished. After a GPU error, PyTorch can no longer ask whether an operation has finished.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "analyzer/verdict/hangs/communicators.h"
#include "analyzer/verdict/hangs/pipelines.h"

namespace cutriage::analyzer {

class Completions {
 public:
  Completions(const LiveStacks& live_stacks, const std::vector<Communicator>& communicators,
              const Pipelines& pipelines);

  // Some rank has finished it, which none does before each has started it.
  [[nodiscard]] bool was_started_by_all(const QueuedOperation& own) const;

  // Each other rank has finished it, or has gone on and so did not die inside it.
  [[nodiscard]] bool have_others_finished(const QueuedOperation& own) const;

 private:
  // By group: the last collective that the rank lists as unfinished, but that its GPU outlived.
  [[nodiscard]] std::map<std::uint32_t, std::uint64_t> outlived_by(
      int rank, const Pipelines& pipelines) const;

  const LiveStacks* live_stacks_;
  const std::vector<Communicator>* communicators_;
  std::vector<std::uint64_t> most_completed_;       // by communicator
  std::vector<std::vector<std::uint64_t>> passed_;  // by each communicator's members, ascending
};

}  // namespace cutriage::analyzer
