#pragma once

namespace cutriage::injector::heap {

// Finds the job's allocator now, so that no later allocation has to wait for the loader's lock.
void resolve_allocator();

}  // namespace cutriage::injector::heap
