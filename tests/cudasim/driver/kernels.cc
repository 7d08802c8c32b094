// The simulated driver's kernels, which compute nothing, and run when somebody waits for them.
//
// CUDASIM_BAD_KERNEL=error:text makes the first kernel with that text in its name fail with that
// sticky error.

#include <algorithm>
#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "calls.h"
#include "machine.h"

using cudasim::enter;

namespace {

struct Launch {
  std::uint32_t number;
  const std::string* name;
  CUstream stream;
};

struct Queue {
  std::mutex mutex;
  std::set<std::string> names;  // a kernel is its name's address
  std::deque<Launch> waiting;
  std::map<CUevent, Launch> events;
  std::set<CUstream> capturing;
  std::uint32_t launched = 0;
  std::deque<std::pair<CUhostFn, void*>> host_functions;
};

Queue& queue() {
  static auto* only = new Queue;
  return *only;
}

// Any wait runs those of every stream. They may never return, so no lock is held.
void run_host_functions() {
  std::unique_lock lock(queue().mutex);
  if (queue().host_functions.empty()) return;
  const auto functions = std::exchange(queue().host_functions, {});
  lock.unlock();
  for (const auto& [function, argument] : functions) function(argument);
}

template <typename Test>
CUresult run(const char* function, Test is_awaited) {
  run_host_functions();
  const std::string bad = cudasim::setting("CUDASIM_BAD_KERNEL");
  const std::scoped_lock lock(queue().mutex);
  for (const Launch& launch : queue().waiting) {
    if (!is_awaited(launch)) continue;
    if (!bad.empty() && launch.name->find(bad.substr(bad.find(':') + 1)) != std::string::npos) {
      const auto error = static_cast<CUresult>(std::stoi(bad));
      cudasim::poison(error);
      return cudasim::fail(function, error);
    }
    if (const auto* observer = cudasim::observer()) observer->finished(launch.number);
  }
  std::erase_if(queue().waiting, is_awaited);
  return CUDA_SUCCESS;
}

CUresult run_all(const char* function) {
  return run(function, [](const Launch& /*launch*/) { return true; });
}

}  // namespace

CUresult cuModuleGetFunction(CUfunction* kernel, CUmodule /*module*/, const char* name) {
  const std::scoped_lock lock(queue().mutex);
  *kernel =
      reinterpret_cast<CUfunction>(const_cast<std::string*>(&*queue().names.insert(name).first));
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned /*grid_x*/, unsigned /*grid_y*/,
                        unsigned /*grid_z*/, unsigned /*block_x*/, unsigned /*block_y*/,
                        unsigned /*block_z*/, unsigned /*shared*/, CUstream stream,
                        void** /*arguments*/, void** /*extra*/) {
  static const bool blocking = cudasim::setting("CUDA_LAUNCH_BLOCKING") == "1";
  if (const CUresult fault = enter("cuLaunchKernel")) return fault;
  Launch launch{0, reinterpret_cast<const std::string*>(kernel), stream};
  {
    const std::scoped_lock lock(queue().mutex);
    if (queue().capturing.contains(stream)) return CUDA_SUCCESS;
    launch.number = ++queue().launched;
    queue().waiting.push_back(launch);
  }
  if (const CUresult fault = blocking ? run_all("cuLaunchKernel") : CUDA_SUCCESS) return fault;
  if (const auto* observer = cudasim::observer()) {
    observer->launched({kernel, {}, stream}, launch.name->c_str(), launch.number);
  }
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  static std::atomic<std::uintptr_t> last = 2;  // 1 and 2 name the default streams
  if (const CUresult fault = enter("cuStreamCreate")) return fault;
  *stream = reinterpret_cast<CUstream>(++last);
  return CUDA_SUCCESS;
}

CUresult cuLaunchHostFunc(CUstream /*stream*/, CUhostFn function, void* argument) {
  if (const CUresult fault = enter("cuLaunchHostFunc")) return fault;
  const std::scoped_lock lock(queue().mutex);
  queue().host_functions.emplace_back(function, argument);
  return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
  if (const CUresult fault = enter("cuStreamSynchronize")) return fault;
  return run("cuStreamSynchronize", [&](const Launch& launch) { return launch.stream == stream; });
}

CUresult cuCtxSynchronize() {
  if (const CUresult fault = enter("cuCtxSynchronize")) return fault;
  return run_all("cuCtxSynchronize");
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  if (const CUresult fault = enter("cuEventRecord")) return fault;
  const std::scoped_lock lock(queue().mutex);
  queue().events[event] = {queue().launched, nullptr, stream};
  return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event) {
  if (const CUresult fault = enter("cuEventSynchronize")) return fault;
  return run("cuEventSynchronize", [&](const Launch& launch) {
    const Launch& mark = queue().events[event];
    return launch.stream == mark.stream && launch.number <= mark.number;
  });
}

CUresult cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode /*mode*/) {
  const std::scoped_lock lock(queue().mutex);
  queue().capturing.insert(stream);
  return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  const std::scoped_lock lock(queue().mutex);
  queue().capturing.erase(stream);
  *graph = reinterpret_cast<CUgraph>(&queue());
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec /*graph*/, CUstream /*stream*/) {
  return enter("cuGraphLaunch");
}
