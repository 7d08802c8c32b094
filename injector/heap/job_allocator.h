// An allocator that has taken the place of libc's, such as jemalloc or tcmalloc.
#pragma once

namespace cutriage::injector::heap {

// At start-up. Also gets in front of its operator new.
void find_job_allocator();

// Whether a call comes from that allocator, and so only serves a request that is already counted.
bool is_inside_allocator(const void* caller);

}  // namespace cutriage::injector::heap
