#pragma once

namespace cutriage::injector::crash {

void start_exit_hooks();

}  // namespace cutriage::injector::crash
