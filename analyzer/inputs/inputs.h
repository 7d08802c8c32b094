// Tells what each input is (a log, an archive, a core, a run folder) and calls the reader for it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "analyzer/bytes/byte_stream.h"
#include "analyzer/recordings/job_reader.h"

namespace cutriage::analyzer {

inline constexpr int deepest_archive = 4;

// For a file that is empty or binary.
class NotALog : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Source and configuration files lie beside logs, and mention errors that never happened.
bool is_source_or_hidden(const std::filesystem::path& path);

struct InputOptions {
  StackNamer name_stacks;
  // How much one file may unpack to. The rest is left unread, with a note.
  std::uint64_t most_unpacked = std::uint64_t{64} << 30U;
  // Called for each block. `size` is 0 if it is not known.
  std::function<void(const std::string& name, std::uint64_t done, std::uint64_t size)> on_progress;
};

// "-" is standard input. Throws, naming the path, for one that is missing or empty, or holds
// neither a log nor a recording. Within a folder or an archive, such a file only adds a note.
// A log in UTF-16 without a byte-order mark throws even there.
Evidence read_inputs(const std::vector<std::string>& paths, LogFormats& formats,
                     const InputOptions& options);

// The same for the content of one file.
Evidence read_input(ByteStream& content, const std::string& name, LogFormats& formats,
                    const InputOptions& options);

}  // namespace cutriage::analyzer
