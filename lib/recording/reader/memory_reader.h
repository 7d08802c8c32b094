// Reads a job's memory file. Times become nanoseconds since the Unix epoch.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lib/recording/format/memory_format.h"

namespace cutriage::recording {

struct JobMemory {
  layout::MemoryHeader header{};
  std::vector<layout::MemorySample> samples;  // oldest first
  std::vector<layout::Victim> victims;        // oldest first
  bool is_being_written = false;
};

// Throws if this is no memory file, or one of a newer format.
JobMemory read_job_memory(const std::string& path);

// "cgroup v2", "machine" and so on; empty if it is not known.
std::string_view name_of(const layout::MemoryLimit& limit);

}  // namespace cutriage::recording
