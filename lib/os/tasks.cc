#include "lib/os/tasks.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/os/proc.h"
#include "lib/os/regions.h"
#include "lib/os/units.h"
#include "lib/text/strings.h"

namespace cutriage::os {

std::vector<pid_t> all_processes() { return numbers_in("/proc"); }

std::vector<pid_t> threads_of(pid_t pid) { return numbers_in(proc_path(pid, "task")); }

pid_t live_thread_of(pid_t pid) {
  if (!status_of(pid, pid).has_ended) return pid;
  for (const pid_t tid : threads_of(pid)) {
    if (!status_of(pid, tid).has_ended) return tid;
  }
  return 0;
}

std::string read_task_file(pid_t pid, pid_t tid, const char* name) {
  return read_text(fmt::format("/proc/{}/task/{}/{}", pid, tid, name));
}

TaskStatus status_of(pid_t pid, pid_t tid) {
  return parse_status(read_task_file(pid, tid, "status"), tid);
}

TaskStatus parse_status(std::string_view text, pid_t tid) {
  const auto value = [&](std::string_view key) { return value_of(text, key).value_or(""); };
  const auto id = [&](std::string_view key) {  // of several, the innermost namespace's
    const std::string_view ids = value(key);
    return static_cast<pid_t>(leading_number(ids.substr(ids.rfind('\t') + 1)).value_or(0));
  };
  const char state = value("State").empty() ? '\0' : value("State").front();
  return {.name = std::string(value("Name")),
          .state = state,
          .inner_tid = id("NSpid") != 0 ? id("NSpid") : tid,
          .parent = id("PPid"),
          .tracer = id("TracerPid"),
          .sleeps = amount_of(text, "voluntary_ctxt_switches").value_or(0),
          .has_ended = state == '\0' || state == 'Z' || state == 'X',
          .is_being_killed =
              (leading_number(value("ShdPnd"), 16).value_or(0) >> (SIGKILL - 1U) & 1U) != 0};
}

bool descends_from(pid_t pid, pid_t ancestor) {
  while (pid > 1 && pid != ancestor) pid = status_of(pid, pid).parent;
  return pid != 0 && pid == ancestor;
}

bool runs_our_program(pid_t pid) {
  std::error_code unreadable;
  return std::filesystem::equivalent("/proc/self/exe", fmt::format("/proc/{}/exe", pid),
                                     unreadable);
}

std::vector<std::string> words_of(pid_t pid, const char* name) {
  return split_copy(read_task_file(pid, pid, name), {"\0", 1});
}

std::string mapped_file_named_for(pid_t pid, std::string_view suffix) {
  const Descriptor maps(open(fmt::format("/proc/{}/maps", pid).c_str(), O_RDONLY | O_CLOEXEC));
  if (!maps) return "";
  const std::string stem = fmt::format("/{}-", status_of(pid, pid).inner_tid);
  Regions regions(maps.get());
  while (const std::optional<Region> region = regions.next()) {
    const std::string_view path = region->path;
    if (path.starts_with('/') && path.ends_with(suffix) &&
        path.substr(path.rfind('/')).starts_with(stem)) {
      return std::string(path);
    }
  }
  return "";
}

std::uint64_t stat_field(std::string_view stat, std::size_t number) {
  // The name may hold any character, and is field 2.
  const auto fields = split(stat.substr(stat.rfind(')') + 1), ' ');
  return number - 2 < fields.size() ? leading_number(fields[number - 2]).value_or(0) : 0;
}

std::uint64_t stat_field(pid_t pid, pid_t tid, std::size_t number) {
  return stat_field(read_task_file(pid, tid, "stat"), number);
}

std::string cgroups_of(pid_t pid) {
  constexpr std::size_t flags = 9;
  constexpr std::uint64_t exiting = 4;  // PF_EXITING, which is never cleared
  const pid_t tid = live_thread_of(pid);
  const std::string text = read_task_file(pid, tid, "cgroup");
  const std::string stat = read_task_file(pid, tid, "stat");
  return stat.empty() || (stat_field(stat, flags) & exiting) != 0 ? "" : text;
}

std::uint64_t start_ticks_of(pid_t pid) {
  constexpr int start_time = 22;
  return stat_field(pid, pid, start_time);
}

std::uint64_t start_time_ns(pid_t pid) {
  const std::uint64_t since_boot = start_ticks_of(pid) * (second / sysconf(_SC_CLK_TCK));
  return wall_clock_ns() - read_clock(CLOCK_BOOTTIME) + since_boot;
}

std::uint64_t page_faults_of(pid_t pid, pid_t tid) {
  constexpr int minor_faults = 10;
  return stat_field(pid, tid, minor_faults);
}

std::string variable_of(pid_t pid, const std::string& name) {
  for (const std::string& entry : words_of(pid, "environ")) {
    if (entry.starts_with(name + "=")) return entry.substr(name.size() + 1);
  }
  return "";
}

bool is_in_host_pid_namespace() {
  constexpr ino_t initial_namespace = 0xeffffffc;  // PROC_PID_INIT_INO
  struct stat own{};
  return stat("/proc/self/ns/pid", &own) == 0 && own.st_ino == initial_namespace;
}

bool is_in_epoll(pid_t pid, pid_t tid) {
  const std::string wait = read_task_file(pid, tid, "wchan");
  return contains(wait, "ep_poll") || contains(wait, "epoll");
}

}  // namespace cutriage::os
