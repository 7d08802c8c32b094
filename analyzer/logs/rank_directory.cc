#include "analyzer/logs/rank_directory.h"

#include <algorithm>

namespace cutriage::analyzer {

void RankDirectory::add(Event identity) {
  constexpr std::size_t most_processes = 1 << 16;
  const Origin origin = identity.origin;
  if (origin.rank) identity.echoes[*origin.rank] = origin.host;
  if (origin.rank && origin.pid && processes_.size() < most_processes)
    processes_[{*origin.pid, identity.quotes.front().line}] = origin;
  const double count = number_of(identity, "world_size").value_or(0);
  const double known = all_ ? number_of(*all_, "world_size").value_or(0) : 0;
  // NCCL numbers the ranks of each communicator anew, and only the largest has the job's numbers.
  if (count != 0 && count < known) return;
  identity.origin = {};
  if (!all_ || (known != 0 && count > known)) {
    all_ = std::move(identity);
    return;
  }
  if (count != 0) all_->fields["world_size"] = count;
  for (const auto& [rank, host] : identity.echoes) {
    std::string& listed = all_->echoes[rank];
    if (!host.empty()) listed = host;
  }
}

void RankDirectory::identify(Event& event) const {
  if (!event.origin.pid) return;
  const int pid = *event.origin.pid;
  // torchrun prints a pid's rank just before its exit code, and long after its other lines.
  constexpr std::uint64_t just_before = 2;
  const std::uint64_t line = event.quotes.front().line;
  auto found = processes_.lower_bound({pid, line - std::min(line, just_before)});
  if (found != processes_.begin() && (found == processes_.end() || found->first.first != pid))
    --found;
  if (found == processes_.end() || found->first.first != pid) return;
  if (!event.origin.rank || event.fields.contains("local_rank"))
    event.origin.rank = found->second.rank;
  if (event.origin.host.empty()) event.origin.host = found->second.host;
}

}  // namespace cutriage::analyzer
