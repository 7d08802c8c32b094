#include "platforms/controller/failure_hook.h"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <optional>
#include <system_error>

#include "lib/os/child_process.h"
#include "lib/os/files.h"
#include "lib/text/quantities.h"
#include "lib/text/strings.h"
#include "supervisor/launch/preload.h"
#include "supervisor/launch/signal_forwarding.h"

namespace cutriage::controller {
namespace {

using namespace std::chrono_literals;

pid_t start_hook(const std::string& command, const std::string& summary) {
  auto ends = os::make_pipe();
  os::write_all(ends.second.get(), summary);  // under 4 KiB, so it fits in any pipe
  const int input = ends.first.get();
  return os::fork_child({input, STDERR_FILENO}, [&] {
    setsid();  // out of reach of a launcher's signal to the job's group
    dup2(input, STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    const std::string others = join(supervisor::other_preloads(), ":");
    others.empty() ? unsetenv("LD_PRELOAD") : setenv("LD_PRELOAD", others.c_str(), 1);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
    os::throw_errno("run /bin/sh");
  });
}

}  // namespace

void run_failure_hook(const std::string& command, const std::string& summary) try {
  const pid_t hook = start_hook(command, summary);
  const auto deadline = os::Clock::now() + longest_hook;
  std::optional<int> status;
  while (!status && os::Clock::now() < deadline && !supervisor::take_signal(SIGINT))
    status = os::wait_for(hook, 50ms);
  if (!status) {
    kill(-hook, SIGKILL);
    os::wait_or_kill(hook, 1s);
    os::say(fmt::format("the command of --on-failure was stopped; it may take {} s at most",
                        longest_hook.count()));
  } else if (WIFSIGNALED(*status)) {
    os::say("the command of --on-failure was ended by " + signal_name(WTERMSIG(*status)));
  } else if (*status != 0) {
    os::say(fmt::format("the command of --on-failure exited with {}", WEXITSTATUS(*status)));
  }
} catch (const std::system_error& error) {
  os::say(fmt::format("{} for --on-failure", error.what()));
}

}  // namespace cutriage::controller
