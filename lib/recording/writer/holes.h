#pragma once

namespace cutriage::recording {

// Most of a process file is zeros, which took room only so that no write could fail. This frees
// them where the file system can. The file must be out of use. Signal-safe, for one thread at a
// time.
void punch_holes(int fd);

}  // namespace cutriage::recording
