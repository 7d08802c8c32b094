// Keeps each stream's latest launches, and how many of them are known to have finished cleanly.
#pragma once

#include <cstdint>

#include "injector/cuda/invocation.h"

namespace cutriage::injector::cuda {

inline bool can_clear_launches(Effect effect) {
  return (effect >= Effect::mark_event && effect <= Effect::poll_event) ||
         effect == Effect::blocking_copy || effect == Effect::reset_device;
}

// Call before a call that can clear launches. What other threads launch meanwhile is a later epoch.
std::uint64_t end_epoch();

// After any outermost call, whatever its result.
void follow_streams(const Invocation& call);
// Its part for a launch, or a copy that does not block, that has succeeded.
void follow_queued(const Invocation& call);

// After a stream was made to wait for an event, which may draw it into a capture.
void join_capture(const Invocation& call);

// Whether a capture that the calling thread began is under way, or any. Needs the state lock.
bool is_capturing(bool by_any_thread);

// For a launch that no hook saw.
void add_launch(std::uint64_t stream, std::uint32_t kernel, std::uint32_t correlation);

// After a sticky error. A reset and new work must not erase the kernels that may have caused it.
void freeze_streams();

void forget_streams();

}  // namespace cutriage::injector::cuda
