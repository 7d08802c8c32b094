// When the job wrote the parts of its stored output, so that its streams and its recorded events
// can be put in one order.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace cutriage::recording {

// The text from the burst before up to `end` was written between two times, in nanoseconds since
// the Unix epoch.
struct OutputBurst {
  std::uint64_t after_ns = 0;
  std::uint64_t until_ns = 0;
  std::uint64_t end = 0;
};

struct StreamTimes {
  std::vector<OutputBurst> bursts;  // each `end` is an offset in the stored log
  bool has_other_writers = false;   // the file also grew by writes that were not the job's
};

struct OutputTimes {
  std::map<std::string, StreamTimes> streams;  // by the name of the log
};

void write_output_times(const std::filesystem::path& folder, const OutputTimes& times);
// Empty if the folder has none.
OutputTimes read_output_times(const std::filesystem::path& folder);

}  // namespace cutriage::recording
