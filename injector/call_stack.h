// Captures the native and Python frames of a hooked call. `caller` is the hook's return address.
// Both functions keep errno, and never call the job's allocator.
#pragma once

#include <cstdint>

#include "lib/recording/format/process_format.h"

namespace cutriage::injector {

// `stack` must be zeroed.
void capture_stack(recording::layout::Stack& stack, recording::layout::ProcessFile& file,
                   const void* caller);

// The id of the call's site, or 0 if there is no room.
std::uint32_t record_site(recording::layout::ProcessFile& file, const void* caller);

}  // namespace cutriage::injector
