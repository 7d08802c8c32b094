// The copies of a job's Flight Recorder dumps in its folder. The next job overwrites the originals.
#pragma once

#include <filesystem>

#include "analyzer/model/evidence.h"
#include "lib/recording/reader/rank.h"

namespace cutriage::analyzer {

// On the job's host, once it has ended. Copies all the dumps of its last run, or none: a rank with
// no dump would look as if it had died. Throws, with where they are, if they have no room.
void keep_dumps(const std::filesystem::path& folder, const recording::Variables& own_variables);

void read_kept_dumps(const std::filesystem::path& folder, Evidence& evidence);

}  // namespace cutriage::analyzer
