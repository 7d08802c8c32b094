// The simulated runtime's streams, events and graphs.

#include <atomic>

#include "driver_calls.h"

extern "C" {

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return CALL(cuStreamCreate, stream, 0U); }

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned /*flags*/,
                                         int /*priority*/) {
  return cudaStreamCreate(stream);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  *least = 0;
  *greatest = -1;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return CALL(cuStreamSynchronize, stream); }
cudaError_t cudaDeviceSynchronize() { return CALL(cuCtxSynchronize); }

// Nothing runs until somebody waits.
cudaError_t cudaStreamQuery(cudaStream_t /*stream*/) { return cudaErrorNotReady; }

cudaError_t cudaStreamIsCapturing(cudaStream_t /*stream*/, cudaStreamCaptureStatus* status) {
  *status = cudaStreamCaptureStatusNone;
  return cudasim::prepare();
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  return CALL_V2(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return CALL(cuStreamEndCapture, stream, graph);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
  return CALL(cuGraphLaunch, graph, stream);
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  static std::atomic<std::uintptr_t> last = 0;
  *event = reinterpret_cast<cudaEvent_t>(++last);
  return cudasim::prepare();
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  return cudaEventCreate(event);
}

cudaError_t cudaEventDestroy(cudaEvent_t /*event*/) { return cudaSuccess; }

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return CALL(cuEventRecord, event, stream);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) { return CALL(cuEventSynchronize, event); }
cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }
}
