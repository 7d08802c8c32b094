// Records what profilers in the job ask of CUPTI, and runs our own CUPTI back end while none does.
#pragma once

#include "injector/cuda/invocation.h"

namespace cutriage::injector::cuda {

// Before any call into CUPTI. Our back end stops for good.
void give_way_to_profiler();

// After a call into CUPTI, or one that starts or stops a range, whatever its result.
void record_profiler_call(const Invocation& call);

// If it was asked for. Only after a CUDA call has succeeded: CUPTI crashes where there is no
// driver.
void start_back_end();
void flush_back_end();

void forget_profilers();

}  // namespace cutriage::injector::cuda
