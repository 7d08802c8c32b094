// Takes the stack of an allocation without risking a deadlock. Unwinding needs the loader's lock,
// whose holder may be waiting for the allocating thread: threadpoolctl holds it, and wants the GIL.
#pragma once

#include <cstdint>

#include "lib/recording/format/process_format.h"

namespace cutriage::injector::heap {

// At start-up.
void find_loader_lock();

// As record_site(); also 0 if the lock is not to be had. Not reentrant.
std::uint32_t allocation_site(recording::layout::ProcessFile& file, const void* caller);

// Around a fork, whose child would inherit a lock that we hold, and never get it. Resume only
// if it was held off.
[[nodiscard]] bool hold_off_unwinding();
void resume_unwinding();

}  // namespace cutriage::injector::heap
