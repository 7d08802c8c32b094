#pragma once

#include <string>

#include "cli/commands.h"

namespace cutriage::cli {

// The folder of this user's latest failed job in the usual run folders. Says on stderr which it
// is. Throws if there is none.
std::string choose_latest_failure(const Options& options);

}  // namespace cutriage::cli
