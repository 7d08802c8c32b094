#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <stdexcept>

#include "lib/os/child_process.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/os/proc.h"
#include "lib/os/sockets.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/format/process_format.h"
#include "lib/recording/format/supervision.h"
#include "lib/recording/reader/process_reader.h"
#include "lib/recording/store/run_folder.h"
#include "lib/text/strings.h"
#include "pipeline/run_variables.h"
#include "platforms/doctor/checks.h"
#include "supervisor/crash/snapshot.h"
#include "supervisor/launch/launch.h"
#include "supervisor/launch/preload.h"
#include "supervisor/live/read_process.h"
#include "supervisor/live/thread_sampler.h"

namespace cutriage::doctor {
namespace {

using Status = Check::Status;

// Starts the command with the injector, as the supervisor would, but with no supervisor beside it.
[[noreturn]] void become_watched(const std::vector<std::string>& command, int output,
                                 const fs::path& folder) {
  setenv("LD_PRELOAD", supervisor::preload_for_job().c_str(), 1);
  setenv(recording::job_folder_variable, folder.c_str(), 1);
  unsetenv(recording::socket_variable);
  unsetenv("CUTRIAGE_OUT");
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  supervisor::become(command);
}

supervisor::Snapshot by_stopping(pid_t pid) { return supervisor::StoppedProcess(pid).copy({}); }

supervisor::Snapshot without_stopping(pid_t pid) {
  supervisor::tracing::ProgramImage image(pid, pid);
  return supervisor::read_live_process(pid, image, {});
}

// Empty if one child of ours can read the stack of another, which is blocked.
std::string why_no_snapshot(supervisor::Snapshot (*take)(pid_t), bool names_tracer) {
  auto ends = os::socket_pair();
  const int theirs = ends.second.get();
  const pid_t target = os::fork_child({theirs}, [&] {
    if (names_tracer) prctl(PR_SET_PTRACER, getppid(), 0, 0, 0);
    char nothing = 0;
    send(theirs, &nothing, 1, MSG_NOSIGNAL);
    recv(theirs, &nothing, 1, 0);
  });
  ends.second.reset();
  os::is_readable_within(ends.first.get(), longest_trial);
  const std::optional<std::string> answer = in_child([&](int /*output*/) {
    const supervisor::Snapshot snapshot = take(target);
    if (snapshot.threads.size() > snapshot.unread_threads) return std::string("ok");
    return snapshot.problem.empty() ? "no thread could be read" : snapshot.problem;
  });
  kill(target, SIGKILL);
  os::wait_for(target, longest_trial);
  if (!answer || answer->empty()) return "ptrace ended or stalled the process that tried it";
  return *answer == "ok" ? "" : *answer;
}

std::string first_line_of(const std::string& text) {
  return text.empty() ? "it printed nothing" : text.substr(0, text.find('\n'));
}

bool has_python_frames(const fs::path& folder) {
  for (const fs::path& file : recording::files_with_suffix(folder, recording::process_suffix)) {
    for (const recording::Failure& refusal : recording::read_process(file).host_refusals.kept) {
      if (!refusal.stack.python.frames.empty()) return true;
    }
  }
  return false;
}

}  // namespace

Check check_injector() {
  std::string library;
  try {
    library = supervisor::injector_path();
  } catch (const std::runtime_error& error) {
    return {Status::no, error.what() + std::string(", so jobs run unwatched."),
            "Install cutriage again. Its bin and lib folders must stay side by side."};
  }
  const std::string maps =
      in_child([](int output) -> std::string {
        become_watched(
            {"/bin/sh", "-c", "while read -r line; do echo \"$line\"; done </proc/self/maps"},
            output, "");
      }).value_or("");
  if (!contains(maps, "/libcutriage.so\n")) {
    return {Status::no, "The injector does not load into a job: " + first_line_of(maps),
            "Install cutriage for this machine, on a file system that is not mounted noexec."};
  }
  if (pipeline::is_turned_off())
    return {Status::no, "The injector loads, but CUTRIAGE_OFF is set, so jobs run unwatched.",
            "Unset it."};
  if (const std::string families = os::variable("CUTRIAGE_DISABLE"); !families.empty()) {
    return {Status::limited,
            "The injector loads, but CUTRIAGE_DISABLE=" + families + " turns hooks off.",
            "Unset it to record everything."};
  }
  return {Status::ok, library + " loads into a job."};
}

Check check_ptrace() {
  const auto scope =
      leading_number(os::read_text("/proc/sys/kernel/yama/ptrace_scope")).value_or(0);
  const std::string yama = fmt::format("kernel.yama.ptrace_scope is {}", scope);
  const bool reads_live = why_no_snapshot(without_stopping, true).empty();
  if (const std::string problem = why_no_snapshot(by_stopping, true); !problem.empty()) {
    return {Status::no,
            "The stacks of a test process could not be read: " + problem +
                ". A crash still shows the stack of the thread that crashed." +
                (reads_live ? "" : " Hangs, kills and dump show no stacks."),
            scope >= 2 ? yama + ". Ask the administrator to make it 1."
                       : "In a container, allow ptrace in its seccomp profile, or add --cap-add "
                         "SYS_PTRACE. Under a debugger or strace, run without it."};
  }
  if (!reads_live) {
    return {
        Status::limited,
        "A crash gets the stacks of all threads. But this system does not tell where a thread is "
        "without stopping it, so a live job shows only its Python frames.",
        "dump --stop also gets native frames, but can interrupt the job's system calls."};
  }
  if (!why_no_snapshot(by_stopping, false).empty()) {
    return {Status::limited,
            "Jobs under cutriage run get their stacks. dump cannot read other processes" +
                (scope == 0 ? "." : ", since " + yama + "."),
            "Start a job with cutriage run if you may want to dump it."};
  }
  if (!supervisor::ThreadSampler(getpid()).works()) {
    return {Status::limited,
            "perf_event_open is refused. So a running thread of a live job shows only its Python "
            "frames, and --hang-timeout only reports a job that spins outside CUDA and NCCL.",
            "Set kernel.perf_event_paranoid to 2, and in a container add --cap-add PERFMON. Or use "
            "dump --stop and run --trace always, which can interrupt the job's system calls."};
  }
  return {Status::ok, "Crashes, hangs, kills and dump get the stacks of all threads."};
}

Check check_python(const std::string& python, const fs::path& scratch) {
  if (python.empty()) {
    return {Status::limited, "There is no Python on the PATH to try.",
            "Activate your job's environment, or name its Python with --python."};
  }
  // The injector records a refused allocation with its Python frames, and nothing has to crash.
  const std::string code =
      "import platform\n"
      "try: bytearray(1 << 60)\n"
      "except MemoryError: pass\n"
      "print('\\nis %s %s' % (platform.python_implementation(), platform.python_version()))";
  const std::string output = in_child([&](int fd) -> std::string {
                               unsetenv("CUTRIAGE_OFF");
                               unsetenv("CUTRIAGE_DISABLE");
                               if (chdir("/") != 0) return "";
                               become_watched({python, "-c", code}, fd, scratch);
                             }).value_or("it did not end");
  const std::size_t answer = output.rfind("\nis ");
  if (answer == std::string::npos) {
    return {Status::no, python + " did not run a test: " + first_line_of(output),
            "See whether it runs by itself, or name another with --python."};
  }
  const std::string name = python + " is " + first_line_of(output.substr(answer + 4));
  if (has_python_frames(scratch)) return {Status::ok, name + ", and its frames can be read."};
  if (recording::files_with_suffix(scratch, recording::process_suffix).empty()) {
    return {
        Status::no, name + ", but the test left no recording.",
        "Fix the injector and spool checks first. A static or setuid Python ignores LD_PRELOAD."};
  }
  return {Status::no, name + ", whose frames cannot be read. Its stacks will be native only.",
          "Use a release of CPython 3.8 to 3.15."};
}

}  // namespace cutriage::doctor
