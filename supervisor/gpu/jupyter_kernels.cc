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

namespace cutriage::supervisor {
namespace {

using namespace std::chrono_literals;
using recording::GpuHolder;

constexpr auto watch_time = 100ms;
// An idle kernel has threads that wake now and then.
constexpr auto most_idle_use = watch_time / 10;

std::string variable_of(pid_t pid, const std::string& name) {
  for (const std::string& entry : os::words_of(pid, "environ")) {
    if (entry.starts_with(name + "=")) return entry.substr(name.size() + 1);
  }
  return "";
}

// Under `!papermill` or the like, the variable is that of the notebook around the server.
std::string notebook_of(pid_t pid) {
  const std::string name = variable_of(pid, "JPY_SESSION_NAME");
  const pid_t server = std::atoi(variable_of(pid, "JPY_PARENT_PID").c_str());
  if (server > 0 && name == variable_of(server, "JPY_SESSION_NAME")) return "";
  return std::filesystem::path(name).filename();
}

// A kernel's forked workers have its command too.
bool runs_ipykernel(pid_t pid) {
  const std::vector<std::string> words = os::words_of(pid, "cmdline");
  const auto module = std::ranges::find(words, "-m");
  const bool is_named = module != words.end() && module + 1 != words.end() &&
                        (module[1] == "ipykernel_launcher" || module[1] == "ipykernel");
  // It runs unwatched where cutriage is turned off or gone.
  const bool is_launcher = std::ranges::any_of(words, [](const std::string& word) {
    return word.ends_with("/cutriage_ipykernel_launcher.py");
  });
  return (is_named || is_launcher) &&
         words != os::words_of(os::status_of(pid, pid).parent, "cmdline");
}

std::optional<recording::Notebook> own_account_of(pid_t pid) {
  const std::string folder = variable_of(pid, recording::job_folder_variable);
  try {
    auto notebook = folder.empty() ? std::nullopt : recording::read_notebook_state(folder);
    if (notebook && notebook->pid == pid) return notebook;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
  return std::nullopt;
}

// Whether it seems to run no cell. Cells run on the main thread, which otherwise waits in epoll.
bool recognize(GpuHolder& holder) {
  const std::optional<recording::Notebook> notebook = own_account_of(holder.pid);
  holder.is_kernel = notebook || runs_ipykernel(holder.pid);
  if (!holder.is_kernel) return false;
  holder.notebook = notebook_of(holder.pid);
  if (notebook) {
    holder.idle_since_ns = notebook->activity.is_running ? 0 : notebook->activity.since_ns;
    return !notebook->activity.is_running;
  }
  const std::string place = os::read_task_file(holder.pid, holder.pid, "wchan");
  return place.starts_with("ep_poll") || place.find("epoll") != std::string::npos;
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

bool has_rested(const Work& before, const Work& after) {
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
    holder->is_idle = has_rested(before, work_of(holder->pid)) && recognize(*holder);
    if (!holder->is_idle) holder->idle_since_ns = 0;
  }
}

}  // namespace cutriage::supervisor
