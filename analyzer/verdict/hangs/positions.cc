#include "analyzer/verdict/hangs/positions.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

constexpr int deepest_tree = 64;

// Ranks that have no number share a parent, and a command apart from its digits.
std::string kinship_of(const Position& position) {
  std::string command = join(position.process->command, "");
  std::erase_if(command, [](char letter) { return letter >= '0' && letter <= '9'; });
  return fmt::format("{}:{}{}", position.process->origin.host, position.process->parent_pid,
                     command);
}

}  // namespace

std::string outline_key(const Frame& frame) {
  return frame.function + '\0' + frame.file + '\0' + fmt::to_string(frame.line) + '\0';
}

Positions::Positions(const LiveStacks& live_stacks) {
  waits_.reserve(live_stacks.stacks.size());
  for (const Stack& stack : live_stacks.stacks) waits_.push_back(wait_of(stack));
  for (const LiveProcess& process : live_stacks.processes) {
    if (!process.threads.empty()) positions_.push_back(of_thread(process, telling_thread(process)));
  }
  number_places();
  choose_principals(live_stacks);
}

Position Positions::of_thread(const LiveProcess& process, const LiveThread& thread) const {
  const Wait& wait = waits_[thread.stack];
  Position position{&process, &thread, &wait, wait.kind, wait.text};
  if (thread.state == 'T') {
    position.kind = Wait::stopped;
    position.doing = "stopped by a signal";
  } else if (thread.state == 'D' && !thread.is_moving && !wait.may_be_for_ranks()) {
    position.kind = Wait::uninterruptible;
    position.doing = "waiting in the Linux kernel";
    if (!thread.kernel_wait.empty()) position.doing += " (" + thread.kernel_wait + ")";
  } else if (wait.kind == Wait::unknown) {
    position.doing = thread.stack == 0 ? "not seen" : thread.state == 'R' ? "running" : "waiting";
  }
  return position;
}

// The main thread, unless it waits for a thread that does its work, as in a backward pass.
const LiveThread& Positions::telling_thread(const LiveProcess& process) const {
  const auto first = std::ranges::find(process.threads, process.origin.pid, &LiveThread::tid);
  const LiveThread& main = first != process.threads.end() ? *first : process.threads.front();
  if (waits_[main.stack].kind != Wait::lock) return main;
  const auto worker = std::ranges::find_if(process.threads, [&](const LiveThread& thread) {
    const Wait& wait = waits_[thread.stack];
    const bool is_autograd = thread.name.starts_with("pt_autograd");
    return wait.may_be_for_ranks() ? wait.has_users_code || is_autograd
                                   : wait.has_users_code && is_autograd;
  });
  return worker != process.threads.end() ? *worker : main;
}

void Positions::number_places() {
  std::map<std::string, std::size_t> places;
  std::map<std::pair<const Wait*, std::string>, std::size_t> known;
  for (Position& position : positions_) {
    const auto [entry, is_new] = known.try_emplace({position.wait, position.doing});
    if (is_new) {
      std::string key = position.doing;
      for (const Frame& frame : position.wait->outline) key += outline_key(frame);
      entry->second = places.try_emplace(key, places.size()).first->second;
    }
    position.place = entry->second;
  }
}

// A rank may be started by a shell script, and have loader workers under it.
void Positions::choose_principals(const LiveStacks& live_stacks) {
  std::map<LiveStacks::ProcessKey, int> parents;
  for (const LiveProcess& each : live_stacks.processes)
    parents[key_of(each.origin)] = each.parent_pid;
  const auto weight_of = [&](const Position& position) {
    const LiveProcess& process = *position.process;
    int depth = 0;
    for (auto up = parents.find(key_of(process.origin));
         up != parents.end() && depth < deepest_tree; ++depth) {
      up = parents.find({process.origin.host, up->second});
    }
    const bool is_wrapper = position.kind == Wait::child && process.threads.size() == 1;
    return std::tuple(position.wait->may_be_for_ranks(),
                      live_stacks.calls_in_flight.contains(key_of(process.origin)), !is_wrapper,
                      -depth, process.resident);
  };
  std::map<int, Position*> by_rank;
  for (Position& position : positions_) {
    Position*& best = by_rank[position.process->origin.rank.value_or(-1)];
    if (best == nullptr || weight_of(position) > weight_of(*best)) best = &position;
  }
  if (by_rank.size() > 1) by_rank.erase(-1);
  for (const auto& entry : by_rank) principals_.push_back(entry.second);
  if (by_rank.contains(-1) && principals_.front()->kind == Wait::ranks) choose_unnumbered_ranks();
  for (Position* position : principals_) position->is_principal = true;
}

void Positions::choose_unnumbered_ranks() {
  std::set<std::string> families;
  for (const Position& position : positions_) {
    if (position.kind == Wait::ranks) families.insert(kinship_of(position));
  }
  principals_.clear();
  for (Position& position : positions_) {
    if (families.contains(kinship_of(position))) principals_.push_back(&position);
  }
  std::ranges::sort(principals_, {},
                    [](const Position* each) { return key_of(each->process->origin); });
}

Position* Positions::of_rank(int rank) const {
  const auto rank_at = [](const Position* each) { return each->process->origin.rank.value_or(-1); };
  const auto found = std::ranges::lower_bound(principals_, rank, {}, rank_at);
  return found != principals_.end() && rank_at(*found) == rank ? *found : nullptr;
}

}  // namespace cutriage::analyzer
