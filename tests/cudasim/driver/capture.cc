#include "driver/capture.h"

#include <algorithm>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "calls.h"

namespace cudasim {
namespace {

// How much of each stream's captured work lies before some point.
using Progress = std::map<CUstream, int>;

struct Capture {
  cuuint64_t id;
  CUstream origin;
  CUstreamCaptureMode mode;
  std::thread::id thread;
  CUgraph graph;
  std::map<CUstream, Progress> streams;
  std::map<CUevent, Progress> events;
  CUgraphNode last_node = nullptr;
  bool spoiled = false;
};

struct Captures {
  std::mutex mutex;
  std::list<Capture> active;
  std::set<CUstream> blocking;
  cuuint64_t last_id = 0;
};

Captures& captures() {
  static auto* only = new Captures;
  return *only;
}

thread_local CUstreamCaptureMode own_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

bool is_legacy(CUstream stream) { return reinterpret_cast<std::uintptr_t>(stream) <= 1; }

template <typename Test>
Capture* find_capture(Test test) {
  const auto found = std::ranges::find_if(captures().active, test);
  return found != captures().active.end() ? &*found : nullptr;
}

Capture* capture_of(CUstream stream) {
  return find_capture([&](const Capture& each) { return each.streams.contains(stream); });
}

Capture* capture_of(CUevent event) {
  return find_capture([&](const Capture& each) { return each.events.contains(event); });
}

CUresult spoil(const char* function, Capture* capture, CUresult error) {
  if (capture == nullptr) return CUDA_SUCCESS;
  capture->spoiled = true;
  return fail(function, error);
}

CUresult check_stream(const char* function, CUstream stream) {
  if (is_legacy(stream)) {
    Capture* blocked =
        find_capture([](const Capture& each) { return captures().blocking.contains(each.origin); });
    return spoil(function, blocked, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  }
  const Capture* capture = capture_of(stream);
  return capture != nullptr && capture->spoiled
             ? fail(function, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED)
             : CUDA_SUCCESS;
}

CUresult begin_capture(CUstream stream, CUgraph graph, CUstreamCaptureMode mode) {
  constexpr const char* function = "cuStreamBeginCapture";
  if (const CUresult fault = enter(function)) return fault;
  const std::scoped_lock lock(captures().mutex);
  if (is_legacy(stream)) return fail(function, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  if (capture_of(stream) != nullptr) return fail(function, CUDA_ERROR_ILLEGAL_STATE);
  captures().active.push_back({++captures().last_id,
                               stream,
                               mode,
                               std::this_thread::get_id(),
                               graph != nullptr ? graph : new CUgraph_st,
                               {{stream, {}}}});
  return CUDA_SUCCESS;
}

CUresult result_of(Capture& ended) {
  if (ended.spoiled) return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  if (ended.mode != CU_STREAM_CAPTURE_MODE_RELAXED && ended.thread != std::this_thread::get_id()) {
    return CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD;
  }
  for (auto& [stream, progress] : ended.streams) {
    if (ended.streams[ended.origin][stream] != progress[stream])
      return CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
  }
  return CUDA_SUCCESS;
}

template <typename T>
void give(T* place, std::type_identity_t<T> value) {
  if (place != nullptr) *place = value;
}

}  // namespace

std::optional<CUresult> capture_work(const char* function, CUstream stream, const Work& work) {
  const std::scoped_lock lock(captures().mutex);
  if (const CUresult error = check_stream(function, stream)) return error;
  Capture* capture = capture_of(stream);
  if (capture == nullptr) return std::nullopt;
  capture->last_node = add_node(capture->graph, work);
  ++capture->streams[stream][stream];
  return CUDA_SUCCESS;
}

std::optional<CUresult> capture_record(CUevent event, CUstream stream) {
  forget_event(event);
  const std::scoped_lock lock(captures().mutex);
  if (const CUresult error = check_stream("cuEventRecord", stream)) return error;
  Capture* capture = capture_of(stream);
  if (capture == nullptr) return std::nullopt;
  capture->events[event] = capture->streams[stream];
  return CUDA_SUCCESS;
}

std::optional<CUresult> capture_wait(CUstream stream, CUevent event, bool was_recorded) {
  constexpr const char* function = "cuStreamWaitEvent";
  const std::scoped_lock lock(captures().mutex);
  if (const CUresult error = check_stream(function, stream)) return error;
  Capture* own = capture_of(stream);
  Capture* joined = capture_of(event);
  if (joined == nullptr) {
    if (own == nullptr) return std::nullopt;
    return was_recorded ? spoil(function, own, CUDA_ERROR_STREAM_CAPTURE_ISOLATION) : CUDA_SUCCESS;
  }
  if (is_legacy(stream)) return spoil(function, joined, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  if (own != nullptr && own != joined) return spoil(function, own, CUDA_ERROR_STREAM_CAPTURE_MERGE);
  Progress& progress = joined->streams[stream];
  for (const auto& [other, count] : joined->events[event])
    progress[other] = std::max(progress[other], count);
  return CUDA_SUCCESS;
}

CUresult check_wait(const char* function, std::optional<CUstream> stream) {
  const std::scoped_lock lock(captures().mutex);
  if (const CUresult error = stream ? check_stream(function, *stream) : CUDA_SUCCESS) return error;
  Capture* awaited =
      find_capture([&](const Capture& each) { return !stream || each.streams.contains(*stream); });
  return spoil(function, awaited, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

CUresult check_event(const char* function, CUevent event) {
  const std::scoped_lock lock(captures().mutex);
  return spoil(function, capture_of(event), CUDA_ERROR_CAPTURED_EVENT);
}

CUresult check_unsafe_call(const char* function) {
  if (own_mode == CU_STREAM_CAPTURE_MODE_RELAXED) return CUDA_SUCCESS;
  const std::scoped_lock lock(captures().mutex);
  Capture* forbidding = find_capture([](const Capture& each) {
    if (each.thread == std::this_thread::get_id())
      return each.mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    return each.mode == CU_STREAM_CAPTURE_MODE_GLOBAL && own_mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
  });
  return spoil(function, forbidding, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

void forget_event(CUevent event) {
  const std::scoped_lock lock(captures().mutex);
  for (Capture& each : captures().active) each.events.erase(event);
}

void add_blocking_stream(CUstream stream) {
  const std::scoped_lock lock(captures().mutex);
  captures().blocking.insert(stream);
}

}  // namespace cudasim

using cudasim::Capture;
using cudasim::captures;
using cudasim::give;

CUresult cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode) {
  return cudasim::begin_capture(stream, nullptr, mode);
}

CUresult cuStreamBeginCaptureToGraph(CUstream stream, CUgraph graph, const CUgraphNode* /*after*/,
                                     const CUgraphEdgeData* /*edges*/, std::size_t /*count*/,
                                     CUstreamCaptureMode mode) {
  return cudasim::begin_capture(stream, graph, mode);
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  constexpr const char* function = "cuStreamEndCapture";
  const std::scoped_lock lock(captures().mutex);
  give(graph, nullptr);
  Capture* capture = cudasim::capture_of(stream);
  if (capture == nullptr) return cudasim::fail(function, CUDA_ERROR_ILLEGAL_STATE);
  if (capture->origin != stream)
    return cudasim::spoil(function, capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
  const CUresult result = cudasim::result_of(*capture);
  if (result == CUDA_SUCCESS) give(graph, capture->graph);
  captures().active.remove_if([&](const Capture& each) { return each.origin == stream; });
  return result == CUDA_SUCCESS ? result : cudasim::fail(function, result);
}

CUresult cuStreamGetCaptureInfo_v3(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id,
                                   CUgraph* graph, const CUgraphNode** after,
                                   const CUgraphEdgeData** edges, std::size_t* count) {
  const std::scoped_lock lock(captures().mutex);
  const Capture* capture = cudasim::capture_of(stream);
  *status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (capture == nullptr) return CUDA_SUCCESS;
  *status =
      capture->spoiled ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_ACTIVE;
  give(id, capture->id);
  give(graph, capture->graph);
  give(after, &capture->last_node);
  give(edges, nullptr);
  give(count, capture->last_node != nullptr ? 1 : 0);
  return CUDA_SUCCESS;
}

extern "C" CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus* status,
                                              cuuint64_t* id, CUgraph* graph,
                                              const CUgraphNode** after, std::size_t* count) {
  return cuStreamGetCaptureInfo_v3(stream, status, id, graph, after, nullptr, count);
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return cuStreamGetCaptureInfo_v2(stream, status, nullptr, nullptr, nullptr, nullptr);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  std::swap(*mode, cudasim::own_mode);
  return CUDA_SUCCESS;
}
