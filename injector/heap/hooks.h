// Starts and ends the sampling of host memory, which the malloc and mmap hooks do.
#pragma once

namespace cutriage::injector::heap {

// Finds the job's allocator now, so that no later allocation has to wait for the loader's lock.
void resolve_allocator();

// Call after read_settings(), and in a forked child after start_process_file().
void start_sampling();
void restart_sampling_in_child();

// As the process exits. Signal-safe.
void note_exit();

}  // namespace cutriage::injector::heap
