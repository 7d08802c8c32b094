#pragma once

#include "injector/fixed_text.h"

namespace cutriage::injector {

// With no supervisor to bound the job's folder, each new file first compacts those of processes
// that have ended, and takes the place of one if there are too many. Changes errno. Signal-safe,
// for one thread at a time.
void make_room_in(const Path& folder);

}  // namespace cutriage::injector
