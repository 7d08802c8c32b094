#include "supervisor/memory/oom_kills.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/os/proc.h"
#include "lib/os/tasks.h"
#include "lib/os/units.h"
#include "lib/text/strings.h"

namespace cutriage::supervisor::memory {
namespace {

using recording::layout::KillCount;
using recording::layout::MemoryHeader;
using recording::layout::Victim;

constexpr int most_records_a_sample = 4096;
// A victim's siblings often end along with it.
constexpr std::size_t most_suspects_a_sample = 4;

std::optional<std::uint64_t> machine_kills() {
  return os::amount_of(os::read_text("/proc/vmstat"), "oom_kill");
}

// The log has the host's pids, which mean nothing in another pid namespace.
os::Descriptor open_log() {
  if (!os::is_in_host_pid_namespace()) return {};
  os::Descriptor log(open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY));
  if (log && lseek(log.get(), 0, SEEK_END) < 0) log.reset();
  return log;
}

std::optional<std::uint64_t> number_after(std::string_view text, std::string_view words) {
  const std::size_t at = text.find(words);
  return at == std::string_view::npos ? std::nullopt
                                      : leading_number(text.substr(at + words.size()));
}

void match_with_log(const std::vector<LoggedKill>& logged, Victim& victim) {
  const auto own = std::ranges::find(logged, victim.pid, &LoggedKill::pid);
  if (own != logged.end()) {
    victim.named_by_log = victim.by_sigkill = Victim::yes;
    victim.held = std::max(victim.held, own->held);
  } else if (!logged.empty() && victim.named_by_log == Victim::unknown) {
    victim.named_by_log = Victim::no;
  }
}

}  // namespace

std::optional<LoggedKill> parse_logged_kill(std::string_view record) {
  constexpr std::uint64_t last_linux_priority = 7;  // programs write with a higher facility
  const auto pid = number_after(record, "Killed process ");
  const auto anonymous = number_after(record, "anon-rss:");
  const auto priority = leading_number(record);
  if (!pid || !anonymous || !priority || *priority > last_linux_priority) return std::nullopt;
  return LoggedKill{static_cast<pid_t>(*pid),
                    (*anonymous + number_after(record, "shmem-rss:").value_or(0)) * os::kib};
}

Victim::Answer OomKills::Counter::advance(std::optional<std::uint64_t> next, KillCount& stored) {
  const bool is_readable = value && next;
  const bool rose = is_readable && *next > *value;
  stored.is_readable = static_cast<std::uint64_t>(is_readable);
  if (rose) stored.rose_ns = os::now();
  if (next) value = next;
  if (std::exchange(rose_last_time, rose) || rose) return Victim::yes;
  return is_readable ? Victim::no : Victim::unknown;
}

OomKills::OomKills(const Cgroup& cgroup) : on_machine_{machine_kills()}, log_(open_log()) {
  move_to(cgroup);
}

void OomKills::move_to(const Cgroup& cgroup) {
  cgroup_ = cgroup;
  in_cgroup_.value = cgroup.oom_kills();
}

std::vector<LoggedKill> OomKills::read_log() {
  std::vector<LoggedKill> logged;
  std::array<char, 8192> record;
  for (int i = 0; log_ && i < most_records_a_sample; ++i) {
    const ssize_t size = read(log_.get(), record.data(), record.size());
    if (size < 0 && errno == EPIPE) continue;  // records were overwritten
    if (size <= 0) break;
    if (const auto kill = parse_logged_kill(std::string_view(record.data(), size))) {
      logged.push_back(*kill);
    }
  }
  return logged;
}

void OomKills::update(const std::vector<Member>& ended, const recording::layout::MemoryLimit& limit,
                      MemoryHeader& header) {
  const Victim::Answer by_cgroup = in_cgroup_.advance(cgroup_.oom_kills(), header.cgroup_kills);
  const Victim::Answer by_machine = on_machine_.advance(machine_kills(), header.machine_kills);
  const std::vector<LoggedKill> fresh = read_log();
  std::vector<LoggedKill> logged = std::exchange(logged_last_time_, fresh);
  logged.insert(logged.end(), fresh.begin(), fresh.end());

  const std::uint64_t time = os::now();
  // Linux logs after it kills.
  for (Victim& victim : header.victims) {
    if (victim.time_ns != 0 && time - victim.time_ns < 2 * os::second)
      match_with_log(fresh, victim);
  }
  const bool was_counted = (by_cgroup == Victim::unknown ? by_machine : by_cgroup) == Victim::yes;
  std::size_t suspects = 0;
  for (const Member& member : ended) {
    Victim victim{.time_ns = time,
                  .held = member.held,
                  .limit = limit,
                  .pid = member.pid,
                  .by_sigkill = member.got_sigkill ? Victim::yes : Victim::unknown,
                  .counted_by_cgroup = by_cgroup,
                  .counted_by_machine = by_machine};
    recording::store_text(victim.program, member.program);
    match_with_log(logged, victim);
    if (victim.named_by_log == Victim::yes ||
        (was_counted && suspects++ < most_suspects_a_sample)) {
      *std::ranges::min_element(header.victims, {}, &Victim::time_ns) = victim;
    }
  }
}

}  // namespace cutriage::supervisor::memory
