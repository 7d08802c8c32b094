// Tells the supervisor what this process has open, as it fails at its limit on open files. The
// monitor's samples would miss a fast leak.
#pragma once

namespace cutriage::injector {

// Call at start-up.
void resolve_error_texts();

// Does nothing unless the process is supervised and near its limit. Signal-safe, and keeps errno.
void report_open_files();

}  // namespace cutriage::injector
