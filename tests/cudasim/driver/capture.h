// Stream capture, with the errors that the driver's manual gives for it. An error also spoils the
// captures that it concerns. Each function here returns CUDA_SUCCESS if there is none.
#pragma once

#include <cuda.h>

#include <optional>

#include "driver/work.h"

namespace cudasim {

// Each of these three gives nothing if no capture is involved, and the call is then an ordinary
// one.
std::optional<CUresult> capture_work(const char* function, CUstream stream, const Work& work);
std::optional<CUresult> capture_record(CUevent event, CUstream stream);
std::optional<CUresult> capture_wait(CUstream stream, CUevent event, bool was_recorded);

// Before a wait for, or a question about, a stream, all streams or an event.
CUresult check_wait(const char* function, std::optional<CUstream> stream);
CUresult check_event(const char* function, CUevent event);
// Before a call that a graph could not repeat, such as an allocation.
CUresult check_unsafe_call(const char* function);

void forget_event(CUevent event);
// A blocking stream waits for the legacy one, and the other way round.
void add_blocking_stream(CUstream stream);

}  // namespace cudasim
