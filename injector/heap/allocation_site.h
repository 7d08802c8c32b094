// Takes the stack of an allocation without risking a deadlock. Unwinding needs the loader's lock,
// whose holder may be waiting for the allocating thread: threadpoolctl holds it, and wants the GIL.
#pragma once

#include <cstdint>

#include "lib/recording/format/process_format.h"

namespace cutriage::injector::heap {

// At start-up.
void find_loader_lock();

// As record_site(), but also 0 if the loader's lock cannot be taken. Not reentrant.
std::uint32_t allocation_site(recording::layout::ProcessFile& file, const void* caller);

// Call these around a fork, or the child could inherit the loader's lock held for ever. Call
// resume_unwinding() only if hold_off_unwinding() returned true.
[[nodiscard]] bool hold_off_unwinding();
void resume_unwinding();

}  // namespace cutriage::injector::heap
