#include "driver/streams.h"

#include <atomic>
#include <chrono>
#include <mutex>

#include "calls.h"
#include "driver/attributes.h"
#include "driver/capture.h"
#include "driver/modules.h"
#include "driver/queue.h"
#include "machine.h"

using cudasim::enter;
using cudasim::fail;
using cudasim::Mark;
using cudasim::submit;

struct CUevent_st {
  std::mutex mutex;
  std::optional<Mark> recorded;
  std::chrono::steady_clock::time_point time;

  std::optional<Mark> mark() {
    const std::scoped_lock lock(mutex);
    return recorded;
  }
};

namespace {

// Gives the number of the launch too, or 0 if the work was captured.
CUresult submit_numbered(const char* function, CUstream stream, const cudasim::Work& work,
                         std::uint32_t& number) {
  static const bool blocking = cudasim::setting("CUDA_LAUNCH_BLOCKING") == "1";
  if (const CUresult fault = enter(function)) return fault;
  if (const auto result = cudasim::capture_work(function, stream, work)) return *result;
  number = cudasim::enqueue(stream, work);
  return blocking && work.task == nullptr ? cudasim::wait_for(function, cudasim::mark({}))
                                          : CUDA_SUCCESS;
}

CUresult enter_for_event(const char* function, CUevent event) {
  if (const CUresult fault = enter(function)) return fault;
  return event != nullptr ? cudasim::check_event(function, event)
                          : fail(function, CUDA_ERROR_INVALID_HANDLE);
}

}  // namespace

CUresult cudasim::submit(const char* function, CUstream stream, const Work& work) {
  std::uint32_t number = 0;
  return submit_numbered(function, stream, work, number);
}

CUresult cudasim::synchronize(const char* function, std::optional<CUstream> stream) {
  if (const CUresult fault = enter(function)) return fault;
  if (const CUresult error = check_wait(function, stream)) return error;
  return wait_for(function, mark(stream));
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction kernel, void** /*arguments*/,
                          void** /*extra*/) {
  constexpr const char* function = "cuLaunchKernel";
  if (kernel == nullptr) return fail(function, CUDA_ERROR_INVALID_HANDLE);
  if (!cudasim::can_launch(*config)) return fail(function, CUDA_ERROR_INVALID_VALUE);
  std::uint32_t number = 0;
  const cudasim::Work work =
      cudasim::kernel_work({kernel, config->gridDimX, config->gridDimY, config->gridDimZ,
                            config->blockDimX, config->blockDimY, config->blockDimZ});
  if (const CUresult fault = submit_numbered(function, config->hStream, work, number)) return fault;
  if (const auto* observer = cudasim::observer(); observer != nullptr && number != 0) {
    observer->launched({kernel, {}, config->hStream}, cudasim::kernel_at(kernel).name.c_str(),
                       number);
  }
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void** arguments, void** extra) {
  const CUlaunchConfig config{grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream};
  return cuLaunchKernelEx(&config, kernel, arguments, extra);
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* argument) {
  return submit("cuLaunchHostFunc", stream,
                {.type = CU_GRAPH_NODE_TYPE_HOST, .task = [=] { function(argument); }});
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback function, void* argument,
                             unsigned /*flags*/) {
  const auto task = [=] { function(stream, CUDA_SUCCESS, argument); };
  return submit("cuStreamAddCallback", stream, {.type = CU_GRAPH_NODE_TYPE_HOST, .task = task});
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  // Aligned, as pointers are: PyTorch takes an odd handle for one of its own numbers.
  static std::atomic<std::uintptr_t> last = 0;
  if (const CUresult fault = enter("cuStreamCreate")) return fault;
  *stream = reinterpret_cast<CUstream>(last += 16);
  if ((flags & CU_STREAM_NON_BLOCKING) == 0) cudasim::add_blocking_stream(*stream);
  return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
  return cudasim::synchronize("cuStreamSynchronize", stream);
}

CUresult cuCtxSynchronize() { return cudasim::synchronize("cuCtxSynchronize", std::nullopt); }

// The first question finds the kernels still running, and the next finds them done.
CUresult cuStreamQuery(CUstream stream) {
  constexpr const char* function = "cuStreamQuery";
  static std::atomic<std::uint32_t> asked_about = 0;
  if (const CUresult fault = enter(function)) return fault;
  if (const CUresult error = cudasim::check_wait(function, stream)) return error;
  const Mark now = cudasim::mark(stream);
  const bool is_first =
      !cudasim::kernels_are_done(now) && asked_about.exchange(now.launches) != now.launches;
  return is_first || !cudasim::tasks_are_done(now) ? CUDA_ERROR_NOT_READY
                                                   : cudasim::wait_for(function, now);
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  if (const CUresult fault = enter("cuStreamWaitEvent")) return fault;
  const std::optional<Mark> recorded = event->mark();
  const bool is_external = flags != 0;
  if (const auto result = cudasim::capture_wait(stream, event, !is_external && recorded))
    return *result;
  if (recorded) cudasim::enqueue_wait(stream, *recorded);
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  if (const CUresult fault = enter("cuEventCreate")) return fault;
  *event = new CUevent_st;
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy_v2(CUevent event) {
  cudasim::forget_event(event);
  delete event;
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  if (const CUresult fault = enter("cuEventRecord")) return fault;
  if (const auto result = cudasim::capture_record(event, stream)) return *result;
  const std::scoped_lock lock(event->mutex);
  event->recorded = cudasim::mark(stream);
  event->time = std::chrono::steady_clock::now();
  return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event) {
  if (const CUresult fault = enter_for_event("cuEventSynchronize", event)) return fault;
  return cudasim::wait_for("cuEventSynchronize", event->mark().value_or(Mark{}));
}

CUresult cuEventQuery(CUevent event) {
  if (const CUresult fault = enter_for_event("cuEventQuery", event)) return fault;
  const Mark mark = event->mark().value_or(Mark{});
  return cudasim::tasks_are_done(mark) ? cudasim::wait_for("cuEventQuery", mark)
                                       : CUDA_ERROR_NOT_READY;
}

CUresult cuEventElapsedTime_v2(float* milliseconds, CUevent start, CUevent end) {
  *milliseconds = std::chrono::duration<float, std::milli>(end->time - start->time).count();
  return enter_for_event("cuEventElapsedTime", end);
}
