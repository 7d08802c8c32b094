#include "driver/queue.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <sstream>
#include <string>
#include <thread>

#include "calls.h"
#include "driver/core_dump.h"
#include "driver/modules.h"
#include "machine.h"

namespace cudasim {
namespace {

struct Launch {
  std::uint32_t number;
  const Kernel* kernel;  // null where the stream only waits for the kernels of `awaited`
  CUstream stream;
  Mark awaited{};
  CUDA_KERNEL_NODE_PARAMS parameters{};
};

struct BadKernel {
  CUresult error;  // "not ready" for one that hangs
  std::string text;
  int runs_left;
};

std::vector<BadKernel> read_bad_kernels() {
  std::vector<BadKernel> kernels;
  std::istringstream entries(setting("CUDASIM_BAD_KERNEL"));
  for (std::string entry; std::getline(entries, entry, ',');) {
    const std::string rest = entry.substr(entry.find(':') + 1);
    const std::size_t at = rest.find('@');
    const auto error =
        entry.starts_with("hang:") ? CUDA_ERROR_NOT_READY : static_cast<CUresult>(std::stoi(entry));
    kernels.push_back(
        {error, rest.substr(0, at), at != std::string::npos ? std::stoi(rest.substr(at + 1)) : 1});
  }
  return kernels;
}

struct Queue {
  std::mutex mutex;
  std::vector<BadKernel> bad_kernels = read_bad_kernels();
  std::deque<Launch> waiting;
  std::uint32_t launched = 0;
  CUresult fault = CUDA_SUCCESS;
  std::deque<std::function<void()>> tasks;  // the first may be running
  std::uint64_t tasks_queued = 0;
  std::atomic<std::uint64_t> tasks_done = 0;
  std::condition_variable has_task;
};

Queue& queue() {
  static auto* only = new Queue;
  return *only;
}

[[noreturn]] void run_tasks() {
  for (std::unique_lock lock(queue().mutex);; ++queue().tasks_done) {
    queue().has_task.wait(lock, [] { return !queue().tasks.empty(); });
    const std::function<void()>& task = queue().tasks.front();
    lock.unlock();
    task();
    lock.lock();
    queue().tasks.pop_front();
  }
}

auto is_before(const Mark& mark) {
  return [&](const Launch& launch) {
    return launch.number <= mark.launches && mark.stream.value_or(launch.stream) == launch.stream;
  };
}

// Returns the fault of the first bad kernel, after which none runs.
CUresult run_kernels(const Mark& mark) {
  std::vector<Launch> due;
  std::ranges::copy_if(queue().waiting, std::back_inserter(due), is_before(mark));
  std::erase_if(queue().waiting, is_before(mark));
  for (const Launch& launch : due) {
    if (launch.kernel == nullptr) run_kernels(launch.awaited);
    if (launch.kernel == nullptr || queue().fault != CUDA_SUCCESS) continue;
    for (BadKernel& bad : queue().bad_kernels) {
      if (launch.kernel->name.find(bad.text) != std::string::npos && --bad.runs_left == 0)
        queue().fault = bad.error;
    }
    if (queue().fault != CUDA_SUCCESS) {
      if (queue().fault != CUDA_ERROR_NOT_READY) poison(queue().fault);
      dump_core(queue().fault, launch.parameters);
    } else if (const Observer* watching = observer()) {
      watching->finished(launch.number);
    }
  }
  return queue().fault;
}

bool kernels_work(const Mark& mark) {
  const std::scoped_lock lock(queue().mutex);
  return run_kernels(mark) == CUDA_SUCCESS;
}

void add(CUstream stream, const Work& work) {
  if (work.type == CU_GRAPH_NODE_TYPE_KERNEL) {
    queue().waiting.push_back(
        {queue().launched, &kernel_at(work.kernel.func), stream, {}, work.kernel});
  } else if (work.child != nullptr) {
    for (const auto& node : work.child->nodes) add(stream, node->work);
  } else if (work.task == nullptr) {
    return;
  } else if (work.type != CU_GRAPH_NODE_TYPE_HOST && queue().tasks.empty()) {
    work.task();
  } else {
    if (queue().tasks_queued++ == 0) std::thread(run_tasks).detach();
    queue().tasks.emplace_back([task = work.task, earlier = Mark{stream, queue().launched}] {
      if (kernels_work(earlier)) task();
    });
    queue().has_task.notify_one();
  }
}

}  // namespace

Mark mark(std::optional<CUstream> stream) {
  const std::scoped_lock lock(queue().mutex);
  return {stream, queue().launched, queue().tasks_queued};
}

std::uint32_t enqueue(CUstream stream, const Work& work) {
  const std::scoped_lock lock(queue().mutex);
  if (work.task == nullptr) ++queue().launched;
  add(stream, work);
  return queue().launched;
}

void enqueue_wait(CUstream stream, const Mark& awaited) {
  const std::scoped_lock lock(queue().mutex);
  if (std::ranges::any_of(queue().waiting, is_before(awaited)))
    queue().waiting.push_back({++queue().launched, nullptr, stream, awaited});
}

bool tasks_are_done(const Mark& mark) { return queue().tasks_done >= mark.tasks; }

bool kernels_are_done(const Mark& mark) {
  const std::scoped_lock lock(queue().mutex);
  return std::ranges::none_of(queue().waiting, is_before(mark));
}

void wait_for_tasks(const Mark& mark) {
  while (!tasks_are_done(mark)) sched_yield();
}

CUresult wait_for(const char* function, const Mark& mark) {
  wait_for_tasks(mark);
  std::unique_lock lock(queue().mutex);
  const CUresult fault = run_kernels(mark);
  lock.unlock();
  while (fault == CUDA_ERROR_NOT_READY) sched_yield();  // NOLINT(bugprone-infinite-loop)
  return fault == CUDA_SUCCESS ? fault : fail(function, fault);
}

}  // namespace cudasim
