// Records what profilers in the job ask of CUPTI, and runs our own CUPTI back end while none does.
#pragma once

#include "injector/cuda/invocation.h"

namespace cutriage::injector::cuda {

// Before any call into CUPTI. Our back end stops for good.
void give_way_to_profiler();

// After a call into CUPTI, or one that starts or stops a range, whatever its result.
void record_profiler_call(const Invocation& call);

// Starts our back end if asked for. Call only after a CUDA success: CUPTI crashes without a driver.
void start_back_end();
void flush_back_end();

void forget_profilers();

}  // namespace cutriage::injector::cuda
