// Bounds the size of the job's folder under a bare preload, where no supervisor does.
#pragma once

#include "injector/fixed_text.h"

namespace cutriage::injector {

// Call before creating a process file. Compacts the files of ended processes, and deletes one if
// there are too many. Changes errno. Signal-safe, for one thread at a time.
void make_room_in(const Path& folder);

}  // namespace cutriage::injector
