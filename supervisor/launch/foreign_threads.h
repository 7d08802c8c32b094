// A profiler that wraps cutriage puts itself into the supervisor too, with threads of its own.
#pragma once

namespace cutriage::supervisor {

// Makes every other thread block all signals. Otherwise such a thread would take the job's SIGCHLD,
// or die of a signal meant for the job. False if there is no other thread.
bool mute_foreign_threads();

}  // namespace cutriage::supervisor
