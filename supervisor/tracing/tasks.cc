#include "supervisor/tracing/tasks.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <ctime>
#include <sstream>

#include "recording/files.h"
#include "recording/process_format.h"
#include "supervisor/tracing/regions.h"

namespace cutriage::supervisor::tracing {

std::vector<pid_t> threads_of(pid_t pid) {
  std::vector<pid_t> threads;
  std::error_code gone;
  for (std::filesystem::directory_iterator task(fmt::format("/proc/{}/task", pid), gone);
       !gone && task != end(task); task.increment(gone)) {
    threads.push_back(std::stoi(task->path().filename()));
  }
  return threads;
}

pid_t live_thread_of(pid_t pid) {
  if (!status_of(pid, pid).has_ended) return pid;
  for (const pid_t tid : threads_of(pid)) {
    if (!status_of(pid, tid).has_ended) return tid;
  }
  return 0;
}

std::string read_task_file(pid_t pid, pid_t tid, const char* name) {
  try {
    return recording::read_file(fmt::format("/proc/{}/task/{}/{}", pid, tid, name));
  } catch (const std::system_error&) {
    return "";
  }
}

TaskStatus status_of(pid_t pid, pid_t tid) {
  std::istringstream lines(read_task_file(pid, tid, "status"));
  TaskStatus status{.inner_tid = tid};
  for (std::string line; std::getline(lines, line);) {
    const std::string value = line.substr(line.rfind('\t') + 1);
    if (line.starts_with("Name:\t")) status.name = line.substr(line.find('\t') + 1);
    if (line.starts_with("State:\t")) status.state = value[0];
    if (line.starts_with("voluntary_ctxt_switches:\t")) status.sleeps = std::stoull(value);
    if (line.starts_with("NSpid:\t") && value != "0") status.inner_tid = std::stoi(value);
    if (line.starts_with("PPid:\t")) status.parent = std::stoi(value);
    if (line.starts_with("TracerPid:\t")) status.tracer = std::stoi(value);
    if (line.starts_with("ShdPnd:\t")) {
      status.is_being_killed = (std::stoull(value, nullptr, 16) >> (SIGKILL - 1U) & 1U) != 0;
    }
  }
  status.has_ended = status.state == 0 || status.state == 'Z' || status.state == 'X';
  return status;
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
  std::vector<std::string> words;
  std::istringstream text(read_task_file(pid, pid, name));
  for (std::string word; std::getline(text, word, '\0');) words.push_back(word);
  return words;
}

std::string process_file_of(pid_t pid) {
  const recording::Descriptor maps(
      open(fmt::format("/proc/{}/maps", pid).c_str(), O_RDONLY | O_CLOEXEC));
  if (!maps) return "";
  const std::string stem = fmt::format("/{}-", status_of(pid, pid).inner_tid);
  Regions regions(maps.get());
  while (const std::optional<Region> region = regions.next()) {
    const std::string_view path = region->path;
    if (path.starts_with('/') && path.ends_with(recording::process_suffix) &&
        path.substr(path.rfind('/')).starts_with(stem)) {
      return std::string(path);
    }
  }
  return "";
}

std::uint64_t stat_field(pid_t pid, pid_t tid, int number) {
  constexpr int first_after_name = 3;
  const std::string text = read_task_file(pid, tid, "stat");
  std::istringstream fields(text.substr(text.rfind(')') + 1));
  std::string skipped;
  for (int field = first_after_name; field < number; ++field) fields >> skipped;
  std::uint64_t value = 0;
  fields >> value;
  return value;
}

std::uint64_t start_ticks_of(pid_t pid) {
  constexpr int start_time = 22;
  return stat_field(pid, pid, start_time);
}

std::uint64_t start_time_ns(pid_t pid) {
  constexpr std::uint64_t second = 1'000'000'000;
  const auto read = [](clockid_t clock) -> std::uint64_t {
    timespec time{};
    clock_gettime(clock, &time);
    return (time.tv_sec * second) + time.tv_nsec;
  };
  const std::uint64_t since_boot = start_ticks_of(pid) * (second / sysconf(_SC_CLK_TCK));
  return read(CLOCK_REALTIME) - read(CLOCK_BOOTTIME) + since_boot;
}

std::uint64_t page_faults_of(pid_t pid, pid_t tid) {
  constexpr int minor_faults = 10;
  return stat_field(pid, tid, minor_faults);
}

}  // namespace cutriage::supervisor::tracing
