#include "supervisor/hang/quiet_time.h"

#include <algorithm>
#include <set>

namespace cutriage::supervisor::hang {
namespace {

bool may_be_stuck(const ThreadHabits& main) {
  return main.waits_for_gpu() || main.spins() ||
         (main.runs == 0 && main.is_mostly_in({Wait::lock, Wait::timed_lock}));
}

// A launcher waits for its children, reads from them, or sleeps between looks at them.
bool may_ignore_children(const ThreadHabits& main) {
  return may_be_stuck(main) || main.is_mostly_in({Wait::lock, Wait::timed_lock, Wait::poll}) ||
         (main.runs == 0 && main.is_mostly_in({Wait::sleep}));
}

}  // namespace

bool ThreadHabits::is_mostly_in(std::initializer_list<Wait> some) const {
  int count = 0;
  for (const auto& [wait, times] : waits) count += std::ranges::count(some, wait) != 0 ? times : 0;
  return 2 * count > samples;
}

std::vector<pid_t> QuietTime::ancestors_of(pid_t pid) const {
  std::vector<pid_t> ancestors;
  // A pid that was used again could close a loop.
  while (ancestors.size() < processes.size() && processes.contains(processes.at(pid).parent))
    ancestors.push_back(pid = processes.at(pid).parent);
  return ancestors;
}

bool QuietTime::shows_work() const {
  std::set<std::size_t> stuck_commands;
  for (const auto& [pid, process] : processes) {
    if (may_be_stuck(process.main)) stuck_commands.insert(process.command);
  }
  return std::ranges::any_of(processes, [&](const auto& each) {
    const auto& [pid, process] = each;
    // Ranks that wait for this one have its command.
    return process.main.chores != 0 &&
           (stuck_commands.empty() || stuck_commands.contains(process.command)) &&
           std::ranges::none_of(ancestors_of(pid), [&](pid_t above) {
             return may_ignore_children(processes.at(above).main);
           });
  });
}

}  // namespace cutriage::supervisor::hang
