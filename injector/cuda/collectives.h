// Numbers the collectives of each NCCL communicator.
#pragma once

#include "injector/cuda/invocation.h"

namespace cutriage::injector::cuda {

// Before the real call, which may never return.
void enter_collective(const Invocation& call);

// After the real call.
void follow_communicators(const Invocation& call);

}  // namespace cutriage::injector::cuda
