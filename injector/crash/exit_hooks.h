// Hooks exit, _exit and abort, to record how the process ended.
#pragma once

namespace cutriage::injector::crash {

void start_exit_hooks();

// The address of libc's abort, not of our hook.
const void* real_abort();

}  // namespace cutriage::injector::crash
