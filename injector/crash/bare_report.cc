#include "injector/crash/bare_report.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "injector/crash/guard.h"
#include "injector/crash/own_folder.h"
#include "injector/fixed_text.h"
#include "injector/process_file.h"
#include "injector/settings.h"
#include "injector/system_calls.h"
#include "lib/recording/writer/process_writer.h"

namespace cutriage::injector::crash {
namespace {

using recording::layout::ProcessFile;

constexpr std::uint64_t longest_helper = 25 * second;

using ChildStack = std::array<std::byte, 16384>;

struct Helper {
  alignas(16) ChildStack watcher_stack{};
  alignas(16) ChildStack own_stack{};
  Path program;
  Path debug_folders;
  const ProcessFile* file = nullptr;
};

void find_program(const ProcessFile& file, Path& program) {
  find_beside_injector(file.modules, "../bin/cutriage", program);
  if (access(program.c_str(), X_OK) != 0) find_beside_injector(file.modules, "cutriage", program);
}

// The helper gets none of the job's environment: no preload, no profiler, no foreign libraries.
int execute_helper(void* argument) {
  const Helper& helper = *static_cast<const Helper*>(argument);
  const char* recording = process_file_path().c_str();
  if (!process_file_is_on_disk()) {
    syscall(SYS_close, STDIN_FILENO);
    if (syscall(SYS_memfd_create, "recording", 0) != STDIN_FILENO) return 1;
    if (!write_all(STDIN_FILENO, bytes_of(*helper.file))) return 1;
    lseek(STDIN_FILENO, 0, SEEK_SET);
    recording = "-";
  }
  // With stderr closed, the report must not go to the job's stdout instead.
  if (syscall(SYS_fcntl, STDERR_FILENO, F_GETFD) < 0) {
    syscall(SYS_dup3, syscall(SYS_openat, AT_FDCWD, "/dev/null", O_WRONLY), STDERR_FILENO, 0);
  }
  if (syscall(SYS_dup3, STDERR_FILENO, STDOUT_FILENO, 0) < 0) return 1;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    getrlimit(resource, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(resource, &limit);
  }
  for (int fd = STDERR_FILENO + 1; fd < 1024; ++fd) syscall(SYS_close, fd);
  const std::array<const char*, 4> arguments{helper.program.c_str(), "report-crash", recording};
  const std::array<const char*, 2> environment{
      helper.debug_folders.empty() ? nullptr : helper.debug_folders.c_str()};
  syscall(SYS_execve, arguments[0], arguments.data(), environment.data());
  return 1;
}

// Runs `function` in a child that shares our memory, until it execs or ends. Unlike fork, this
// needs no memory and runs no fork handlers.
pid_t start_child(int (*function)(void*), void* argument, ChildStack& stack, int exit_signal) {
  return clone(function, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK | exit_signal,
               argument);
}

bool succeeds(pid_t child) {
  if (child < 0) return false;
  int status = 1;
  const auto has_ended = [&] {
    return syscall(SYS_wait4, child, &status, WNOHANG | __WALL, nullptr) != 0;
  };
  if (!wait_until(longest_helper, has_ended)) syscall(SYS_kill, child, SIGKILL);
  return status == 0;
}

// A child that execs would send the job SIGCHLD, and could be reaped by its other threads. So the
// helper is the child of a child that does neither.
int watch_helper(void* helper) {
  const std::array<std::uint64_t, 4> default_action{};  // the job may ignore SIGCHLD
  syscall(SYS_rt_sigaction, SIGCHLD, default_action.data(), nullptr, sizeof(std::uint64_t));
  return succeeds(
             start_child(execute_helper, helper, static_cast<Helper*>(helper)->own_stack, SIGCHLD))
             ? 0
             : 1;
}

void print_addresses(const ProcessFile& file) {
  const recording::layout::Crash& crash = file.crashes.crashes[0];
  Path line;
  line << "cutriage: process " << file.header.pid << " got signal " << crash.signal << " in thread "
       << crash.tid << "\n";
  write_to_stderr(line.view());
  for (std::uint32_t i = 0; i < crash.stack.depth; ++i) {
    std::uint64_t address = crash.stack.addresses[i];
    line.clear() << "  #" << i << " ";
    if (const auto* module = recording::module_at(file.modules, address)) {
      line << recording::path_of(file.modules, *module) << "+";
      address -= module->bias;
    }
    write_to_stderr((line << "0x" << Hex{address} << "\n").view());
  }
  const recording::layout::PythonStack& python = crash.stack.python;
  const std::size_t depth = python.other_count == 0 ? python.depth : python.others[0].first_frame;
  for (const recording::layout::PythonFrame& frame : std::span(python.frames).first(depth)) {
    line.clear() << "  Python: " << &python.texts[frame.function] << " "
                 << &python.texts[frame.folder] << &python.texts[frame.file] << ":" << frame.line;
    write_to_stderr((line << "\n").view());
  }
}

}  // namespace

void print_bare_report(const ProcessFile& file) {
  Helper helper{.file = &file};
  find_program(file, helper.program);
  run_guarded([&] {
    const std::string_view name = "CUTRIAGE_DEBUG_DIRS";
    if (!variable(name).empty()) helper.debug_folders << name << "=" << variable(name);
  });
  syscall(SYS_prctl, PR_SET_PTRACER, getpid(), 0, 0, 0);  // lets our descendants take a snapshot
  if (!succeeds(start_child(watch_helper, &helper, helper.watcher_stack, 0))) print_addresses(file);
}

}  // namespace cutriage::injector::crash
