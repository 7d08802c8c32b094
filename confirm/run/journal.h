// The folder of an inquiry: a subfolder for each run, and a file from which a later call goes on.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "confirm/run/run.h"
#include "lib/os/files.h"

namespace cutriage::confirm {

struct Journal {
  std::string command;  // as it is shown, without secrets
  std::string directory;
  std::map<std::string, std::string> environment;  // the variables that a recording has
  std::vector<std::string> tries;
  std::vector<Run> runs;
  bool fails_on_nan = false;  // since the command was seen to exit with 0 after a NaN
};

// Has no command if the folder has no journal. Throws if that is damaged.
Journal read_journal(const std::filesystem::path& folder);
void write_journal(const std::filesystem::path& folder, const Journal& journal);

// Creates the folder, and keeps other calls out of it while the descriptor is open.
os::Descriptor claim_folder(const std::filesystem::path& folder);

}  // namespace cutriage::confirm
