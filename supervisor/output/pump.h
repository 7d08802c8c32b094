// The loop of a relay's process, which copies the job's output to its destination.
#pragma once

#include "lib/recording/store/output_buffer.h"

namespace cutriage::supervisor {

// Bytes on a relay's control socket. A flush is answered once the output has caught up.
inline constexpr char flush_request = 'f';
inline constexpr char resize_request = 'r';

// Passes on all that comes from `source`, a pipe or a pty that does not block. It returns when
// either side closes, so that the job meets a broken pipe, and its reader the end of the file, just
// as they would have.
void pump(int source, int destination, int control, recording::OutputBuffer& buffer);

void copy_window_size(int from, int to);

}  // namespace cutriage::supervisor
