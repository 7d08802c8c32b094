// A process's resident size costs nothing to read, but counts shared pages in each sharer. Shares
// need a walk of the page tables. So a census of shares is taken as often as is cheap, and what the
// members gain and lose in between counts as their own.

#include "supervisor/memory/process_tree.h"

#include <algorithm>
#include <csignal>
#include <functional>

#include "lib/os/clock.h"
#include "lib/os/proc.h"
#include "lib/os/tasks.h"
#include "lib/os/units.h"
#include "lib/text/strings.h"

namespace cutriage::supervisor::memory {
namespace {

constexpr std::uint64_t advance_on_change = 15 * os::second;
constexpr std::uint64_t quick_census = 5 * os::millisecond;
constexpr std::uint64_t large_process = 16 * os::mib;
constexpr int deepest_tree = 256;
constexpr int free_retries = 3;  // of a discarded census, at the very next samples

// A process whose first thread has ended lives on in the others.
std::string live_status_of(pid_t pid) {
  std::string status = os::read_text(os::proc_path(pid, "status"));
  if (os::value_of(status, "VmSize") || os::amount_of(status, "Threads").value_or(0) < 2)
    return status;
  for (const pid_t tid : os::threads_of(pid)) {
    std::string other = os::read_task_file(pid, tid, "status");
    if (os::value_of(other, "VmSize")) return other;
  }
  return status;
}

// False once the member is dying or gone.
bool refresh(Member& member) {
  const std::string status = live_status_of(member.pid);
  member.got_sigkill = os::parse_status(status, member.pid).is_being_killed;
  const auto address_space = os::amount_of(status, "VmSize");
  if (!address_space || member.got_sigkill) return false;
  const auto amount = [&](std::string_view key) { return os::amount_of(status, key).value_or(0); };
  member.program = os::value_of(status, "Name").value_or("");
  member.held = amount(os::value_of(status, "RssAnon") ? "RssAnon" : "VmRSS") + amount("RssShmem") +
                amount("VmSwap");
  member.resident = amount("VmRSS");
  member.address_space = *address_space;
  member.data = amount("VmData");
  const std::string_view pids = os::value_of(status, "NStgid").value_or("");
  member.own_pid =
      static_cast<pid_t>(leading_number(pids.substr(pids.rfind('\t') + 1)).value_or(member.pid));
  return true;
}

struct Shares {
  std::uint64_t proportional;
  std::uint64_t unshared;
  std::uint64_t resident;
};

std::optional<Shares> shares_of(pid_t pid) {
  std::string text = os::read_text(os::proc_path(pid, "smaps_rollup"));
  if (text.empty()) text = os::read_text(os::proc_path(pid, "smaps"));  // before Linux 4.14
  if (text.empty()) return std::nullopt;
  const auto lines = split(text, '\n');
  const auto sum = [&](std::string_view key) {
    std::uint64_t total = 0;
    for (const std::string_view line : lines) total += os::amount_of(line, key).value_or(0);
    return total;
  };
  const std::uint64_t proportional =
      (os::value_of(text, "Pss_Anon") ? sum("Pss_Anon") + sum("Pss_Shmem") : sum("Pss")) +
      sum("SwapPss");
  return Shares{proportional, std::min(sum("Private_Dirty") + sum("SwapPss"), proportional),
                sum("Rss")};
}

}  // namespace

std::uint64_t anonymous_on_machine() {
  const std::string machine = os::read_text("/proc/meminfo");
  return os::amount_of(machine, "AnonPages").value_or(0) +
         os::amount_of(machine, "Shmem").value_or(0);
}

std::uint64_t held_at_walk(std::uint64_t resident, const Member& before, const Member& after) {
  const auto [least, most] = std::minmax(before.held, after.held);
  return std::clamp(os::excess(after.held + resident, after.resident), least, most);
}

bool is_living(pid_t pid) {
  Member member{.pid = pid};
  return refresh(member);
}

// A large node has thousands of other processes, whose files so need no reading.
ProcessTree::ProcessTree(pid_t job, const JobProcesses& processes, const MachineBefore& before)
    : job_(job), processes_(&processes), anonymous_before_(before.anonymous), started_(os::now()) {
  for (const auto& [pid, inode] : before.processes) listed_[pid] = {inode, false};
}

bool ProcessTree::belongs(pid_t pid, std::map<pid_t, bool>& known, int depth) const {
  if (const auto found = known.find(pid); found != known.end()) return found->second;
  const pid_t parent = os::status_of(pid, pid).parent;
  if (processes_->is_root(pid)) return known[pid] = pid == job_ || !os::runs_our_program(pid);
  if (parent == 0 || depth >= deepest_tree) return known[pid] = false;
  if (belongs(parent, known, depth + 1)) return known[pid] = true;
  // A parent that has just ended leaves an orphan, which may be a root by now.
  return known[pid] = os::status_of(pid, pid).parent != parent && belongs(pid, known, depth + 1);
}

// Returns whether a newcomer is large. Scans /proc, since not every Linux lists children.
bool ProcessTree::find_newcomers() {
  std::map<pid_t, Listed> listed;
  std::map<pid_t, bool> known{{processes_->supervisor(), false}};
  std::vector<pid_t> fresh;
  for (const auto& [pid, inode] : os::numbered_entries("/proc")) {
    const auto before = listed_.find(pid);
    if (before != listed_.end() && before->second.inode == inode) {
      listed.insert(*before);
      known.emplace(pid, before->second.belongs);
    } else {
      listed[pid].inode = inode;
      fresh.push_back(pid);
    }
  }
  listed_ = std::move(listed);

  bool is_any_large = false;
  for (const pid_t pid : fresh) {
    listed_[pid].belongs = belongs(pid, known, 0);
    Member member{.pid = pid};
    if (!listed_[pid].belongs || std::ranges::find(members_, pid, &Member::pid) != members_.end() ||
        !refresh(member)) {
      continue;
    }
    member.held_at_census = member.held;
    is_any_large |= member.held >= large_process;
    members_.push_back(std::move(member));
  }
  return is_any_large;
}

void ProcessTree::take_census() {
  const std::uint64_t start = os::processor_time();
  std::vector<Member> counted = members_;
  std::uint64_t shared = 0;
  for (Member& member : counted) {
    const auto shares =
        counted.size() > 1 && !os::is_in_gvisor() ? shares_of(member.pid) : std::nullopt;
    member.held_at_census = member.held;
    if (Member later = member; shares && refresh(later)) {
      member.held_at_census = held_at_walk(shares->resident, member, later);
      member.held = later.held;
    }
    member.private_at_census = shares ? shares->unshared : member.held;
    if (shares) shared += shares->proportional - shares->unshared;
  }
  // The share of a member that ended meanwhile has passed to the others, and would count twice.
  const auto upsets_it = [](const Member& member) {
    return member.held >= large_process && !is_living(member.pid);
  };
  if (counted.size() <= 1 || std::ranges::none_of(counted, upsets_it)) {
    members_ = std::move(counted);
    shared_at_census_ = shared;
    has_changed_ = false;
    discarded_ = 0;
  } else if (++discarded_ <= free_retries) {
    return;
  }
  census_cost_ = os::processor_time() - start;
  // A hundredth of the time at most, and less where that still gives one every 10 s.
  next_census_ = std::max(next_census_, os::now()) +
                 std::max(100 * census_cost_, std::min(400 * census_cost_, 10 * os::second));
  // Shares change most while a job is young.
  next_census_at_ease_ = os::now() + std::min(2000 * census_cost_, (os::now() - started_) / 2);
}

std::vector<Member> ProcessTree::update(Urgency urgency) {
  std::vector<Member> ended;
  std::vector<Member> living;
  for (Member& member : members_) (refresh(member) ? living : ended).push_back(std::move(member));
  members_ = std::move(living);
  // A child of vfork has its parent's very pages for a moment, and no census can tell.
  const bool is_unsettled = find_newcomers();
  has_changed_ |= is_unsettled || (!ended.empty() && ended.front().held >= large_process);
  const bool is_due =
      has_changed_ ? os::now() + advance_on_change >= next_census_
                   : os::now() >= std::max(next_census_,
                                           urgency == Urgency::at_ease ? next_census_at_ease_ : 0);
  if (members_.size() <= 1 || (!is_unsettled && is_due &&
                               (urgency != Urgency::in_a_hurry || census_cost_ < quick_census))) {
    take_census();
  }
  std::ranges::stable_sort(members_, std::greater(), &Member::held);
  return ended;
}

std::uint64_t ProcessTree::total() const {
  std::uint64_t bytes = shared_at_census_;
  for (const Member& member : members_) {
    bytes += os::excess(member.private_at_census + member.held, member.held_at_census);
  }
  // gVisor counts a shared page for each sharer, but only once in the sandbox's own total.
  if (os::is_in_gvisor())
    bytes = std::min(bytes, os::excess(anonymous_on_machine(), anonymous_before_));
  return std::max(bytes, members_.empty() ? 0 : members_.front().held);
}

}  // namespace cutriage::supervisor::memory
