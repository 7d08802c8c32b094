// All wrapped functions in one list, and their row numbers.
#pragma once

#include "injector/cuda/table/cupti.h"
#include "injector/cuda/table/driver.h"
#include "injector/cuda/table/nccl.h"
#include "injector/cuda/table/runtime.h"

#define CUTRIAGE_ALL_CALLS(ROW) \
  CUTRIAGE_RUNTIME_CALLS(ROW)   \
  CUTRIAGE_DRIVER_CALLS(ROW) CUTRIAGE_CUPTI_CALLS(ROW) CUTRIAGE_NCCL_CALLS(ROW)

namespace cutriage::injector::cuda {

#define CUTRIAGE_ROW(symbol, ...) row_##symbol,
enum Row : std::uint8_t { CUTRIAGE_ALL_CALLS(CUTRIAGE_ROW) row_count };
#undef CUTRIAGE_ROW

}  // namespace cutriage::injector::cuda
