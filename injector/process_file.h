// This process image's recording. It starts as untouched memory and gets its file on first use, so
// a process with nothing to record leaves no file. If no file can be made it stays in memory, which
// is enough to report a crash. Signal-safe.
#pragma once

#include <cstddef>
#include <span>

#include "injector/fixed_text.h"
#include "lib/recording/format/process_format.h"

namespace cutriage::injector {

// At start-up, and in a forked child, which must let go of its parent's file.
void start_process_file();

// False before start-up and in a child that no fork handler ran for. Such a child may be a vfork
// child, which shares its parent's memory, and so must change none of it.
bool owns_process_state();

// Null unless owns_process_state(). May change errno.
recording::layout::ProcessFile* process_file();

// Null also if nothing has been recorded yet.
recording::layout::ProcessFile* process_file_if_used();

// Empty if the recording is only in memory.
const Path& process_file_path();

// False also if the file has been deleted.
bool process_file_is_on_disk();

// For the SIGBUS of a truncated file or a full disk: if `address` is in the recording, moves the
// recording to memory and returns true.
bool rescue_process_file(const void* address);

inline std::span<const std::byte> bytes_of(const recording::layout::ProcessFile& file) {
  return std::as_bytes(std::span(&file, 1));
}

}  // namespace cutriage::injector
