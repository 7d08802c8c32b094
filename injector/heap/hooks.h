#pragma once

namespace cutriage::injector::heap {

// Finds the job's allocator now, so that no later allocation has to wait for the loader's lock.
void resolve_allocator();

// Once the settings are read, and in a forked child once it has let go of its parent's file.
void start_sampling();
void restart_sampling_in_child();

// As the process exits. Signal-safe.
void note_exit();

}  // namespace cutriage::injector::heap
