// What /proc says about threads. For one that has gone, all is empty or 0.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

namespace cutriage::os {

std::vector<pid_t> all_processes();
std::vector<pid_t> threads_of(pid_t pid);

// A thread that has not ended, or 0. The first thread may end before the others.
pid_t live_thread_of(pid_t pid);

std::string read_task_file(pid_t pid, pid_t tid, const char* name);

struct TaskStatus {
  std::string name;
  char state = 0;
  pid_t inner_tid = 0;  // a job may be in a pid namespace of its own
  pid_t parent = 0;
  pid_t tracer = 0;
  std::uint64_t sleeps = 0;  // how often it has given up the CPU by itself
  bool has_ended = false;
  bool is_being_killed = false;
};
TaskStatus status_of(pid_t pid, pid_t tid);
TaskStatus parse_status(std::string_view text, pid_t tid);

// True also of the ancestor itself.
bool descends_from(pid_t pid, pid_t ancestor);

// Whether it is cutriage, or one of the helpers that cutriage forks.
bool runs_our_program(pid_t pid);

// The words of a file such as cmdline, in which each word ends with a NUL.
std::vector<std::string> words_of(pid_t pid, const char* name);

// The file PID-*SUFFIX that the process has mapped, as the injector does its recording; or empty.
std::string mapped_file_named_for(pid_t pid, std::string_view suffix);

// A number of the thread's stat file. Fields are counted as in proc(5), and `number` is 4 or more.
std::uint64_t stat_field(pid_t pid, pid_t tid, std::size_t number);
std::uint64_t stat_field(std::string_view stat, std::size_t number);

// The text of its cgroup file. Empty if it is exiting, as cgroup v1 then shows the root.
std::string cgroups_of(pid_t pid);

// In clock ticks since boot. With the pid, it tells a process from all others.
std::uint64_t start_ticks_of(pid_t pid);

// Since the Unix epoch.
std::uint64_t start_time_ns(pid_t pid);

std::uint64_t page_faults_of(pid_t pid, pid_t tid);

// From the environment that the process started with. Empty if unset or unreadable.
std::string variable_of(pid_t pid, const std::string& name);

// Whether pids here are the host's, as the Linux log and some GPU drivers report them.
bool is_in_host_pid_namespace();

bool is_in_epoll(pid_t pid, pid_t tid);

}  // namespace cutriage::os
