// Whether tensors are followed, and in whose pool. A process has one set of accounts. They are
// PyTorch's from its first tensor on, since PyTorch's jobs often start TensorFlow in passing.
#pragma once

#include <cstdint>

#include "injector/cuda/state.h"

namespace cutriage::injector::tensors {

bool is_tracking(recording::TensorPool pool);

// Also whether the calling thread can record now. Both keep errno.
bool can_track(recording::TensorPool pool);
// For an event of the pool, which begins the tracking.
bool can_track_on(std::uint8_t device, recording::TensorPool pool);

// Only after one of those two.
inline recording::layout::TensorTable& table() { return cuda::thread.file->tensors; }

void restart_tracking_in_child();

}  // namespace cutriage::injector::tensors
