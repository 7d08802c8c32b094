// Finds out what each path is, and has it read.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "analyzer/readers/job_reader.h"

namespace cutriage::analyzer {

inline constexpr int deepest_archive = 4;

struct InputOptions {
  StackNamer name_stacks;
  // How much one file may unpack to. The rest is left unread, with a note.
  std::uint64_t most_unpacked = std::uint64_t{64} << 30U;
  // Called for each block. `size` is 0 if it is not known.
  std::function<void(const std::string& name, std::uint64_t done, std::uint64_t size)> on_progress;
};

// "-" is standard input. Throws, naming the path, for one that is missing or empty, or holds
// neither a log nor a recording. Within a folder or an archive, such a file costs only a note.
Evidence read_inputs(const std::vector<std::string>& paths, LogFormats& formats,
                     const InputOptions& options);

}  // namespace cutriage::analyzer
