// Whether a process wrote a Flight Recorder dump. All jobs of a user write to the same paths, and a
// dump names no pid, so its times and threads are compared with the recording.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "lib/recording/reader/process_reader.h"
#include "lib/recording/reader/rank.h"

namespace cutriage::analyzer {

// Times are nanoseconds since the Unix epoch.
struct DumpMarks {
  std::uint64_t written_ns = 0;
  std::uint64_t oldest_entry_ns = 0;
  std::uint64_t newest_entry_ns = 0;
  std::vector<std::uint64_t> threads;  // each pthread_t, which is an address
};

// Throws std::runtime_error if the pickle cannot be read.
DumpMarks marks_of_dump(std::string_view pickle, std::uint64_t written_ns);

// False also if the process went on long after the dump. Addresses tell nothing unless they are
// random, and many clusters turn that off.
bool has_written_dump(const recording::Process& process, const DumpMarks& dump,
                      bool are_addresses_random);

// The paths to which PyTorch adds the rank. `own` has HOME and XDG_CACHE_HOME, which are not
// recorded.
std::vector<std::string> dump_prefixes(const recording::Variables& recorded,
                                       const recording::Variables& own);

}  // namespace cutriage::analyzer
