// Tells one Python stack from another in a few nanoseconds a frame, with or without the GIL.
#pragma once

#include <cstdint>

namespace cutriage::injector::python {

struct Fingerprint {
  std::uint64_t hash = 0;  // 0 for no frames
  // Of the outermost frame that runs the wanted method, which takes (self, *args).
  std::uint64_t self = 0;
  std::uint64_t first_argument = 0;
};

// False if the interpreter that add_own_frames() last found cannot be read. Call it before the
// others.
bool prepare_fingerprints();

// The calling thread's PyThreadState, or null.
const void* own_thread_state();

bool is_finalizing();

// `state` may be another thread's, or have been freed. `method` is a code object, or 0.
Fingerprint fingerprint_of(const void* state, std::uint64_t method);

// The address of the first argument of a frame, counted from the innermost as 1; 0 if it is gone.
std::uint64_t self_in_frame(const void* state, std::uint64_t depth);

}  // namespace cutriage::injector::python
