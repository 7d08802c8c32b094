#include "supervisor/gpu/jupyter_kernels.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <optional>
#include <thread>

#include "lib/os/tasks.h"
#include "lib/recording/format/supervision.h"
#include "lib/recording/store/notebook.h"
#include "lib/text/strings.h"

namespace cutriage::supervisor {
namespace {

using namespace std::chrono_literals;
using recording::GpuHolder;

constexpr auto watch_time = 100ms;
// An idle Jupyter kernel has threads that wake now and then.
constexpr auto most_idle_use = watch_time / 10;

// Under `!papermill` or the like, the variable is that of the notebook around the server.
std::string notebook_of(pid_t pid) {
  const std::string name = os::variable_of(pid, "JPY_SESSION_NAME");
  const pid_t server = std::atoi(os::variable_of(pid, "JPY_PARENT_PID").c_str());
  if (server > 0 && name == os::variable_of(server, "JPY_SESSION_NAME")) return "";
  return std::filesystem::path(name).filename();
}

// A Jupyter kernel's forked workers have its command too.
bool runs_ipykernel(pid_t pid) {
  const std::vector<std::string> words = os::words_of(pid, "cmdline");
  const auto module = std::ranges::find(words, "-m");
  const bool is_named =
      words.end() - module > 1 && is_one_of(module[1], {"ipykernel_launcher", "ipykernel"});
  // Our launcher runs ipykernel unwatched if cutriage is turned off or gone.
  const bool is_launcher = std::ranges::any_of(words, [](const std::string& word) {
    return word.ends_with("/cutriage_ipykernel_launcher.py");
  });
  return (is_named || is_launcher) &&
         words != os::words_of(os::status_of(pid, pid).parent, "cmdline");
}

std::optional<recording::Notebook> recorded_state_of(pid_t pid) {
  const std::string folder = os::variable_of(pid, recording::job_folder_variable);
  try {
    auto notebook = folder.empty() ? std::nullopt : recording::read_notebook_state(folder);
    return notebook && notebook->pid == pid ? notebook : std::nullopt;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

// True for a Jupyter kernel that seems to run no cell: its main thread then waits in epoll.
bool recognize(GpuHolder& holder) {
  const std::optional<recording::Notebook> notebook = recorded_state_of(holder.pid);
  holder.is_kernel = notebook || runs_ipykernel(holder.pid);
  if (!holder.is_kernel) return false;
  holder.notebook = notebook_of(holder.pid);
  if (notebook) {
    holder.idle_since_ns = notebook->activity.is_running ? 0 : notebook->activity.since_ns;
    return !notebook->activity.is_running;
  }
  return os::is_in_epoll(holder.pid, holder.pid);
}

struct Work {
  std::optional<std::chrono::nanoseconds> used;
  std::vector<pid_t> runnable;  // on a busy machine such a thread may get no time at all
};

Work work_of(pid_t pid) {
  Work work;
  clockid_t clock{};
  if (timespec time{}; clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &time) == 0)
    work.used = std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  for (const pid_t thread : os::threads_of(pid)) {
    if (os::status_of(pid, thread).state == 'R') work.runnable.push_back(thread);
  }
  return work;
}

bool stayed_idle(const Work& before, const Work& after) {
  return before.used && after.used && *after.used - *before.used < most_idle_use &&
         std::ranges::find_first_of(before.runnable, after.runnable) == before.runnable.end();
}

}  // namespace

void recognize_jupyter_kernels(std::vector<recording::Gpu>& gpus) {
  std::vector<std::pair<GpuHolder*, Work>> waiting;
  for (recording::Gpu& gpu : gpus) {
    for (GpuHolder& holder : gpu.holders) {
      if (holder.same_user && !holder.in_job && recognize(holder))
        waiting.emplace_back(&holder, work_of(holder.pid));
    }
  }
  if (waiting.empty()) return;
  // A thread may be training while no cell runs.
  std::this_thread::sleep_for(watch_time);
  for (auto& [holder, before] : waiting) {
    holder->is_idle = stayed_idle(before, work_of(holder->pid)) && recognize(*holder);
    if (!holder->is_idle) holder->idle_since_ns = 0;
  }
}

}  // namespace cutriage::supervisor
