#pragma once

namespace cutriage::injector::crash {

void start_exit_hooks();

// libc's, not our hook.
const void* real_abort();

}  // namespace cutriage::injector::crash
