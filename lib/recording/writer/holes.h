// Shrinks a finished process file. Signal-safe, for one thread at a time.
#pragma once

namespace cutriage::recording {

// Most of a process file is zeros, which were written only so that no later write could fail. This
// frees them if the file system can. The file must be out of use.
void punch_holes(int fd);

}  // namespace cutriage::recording
