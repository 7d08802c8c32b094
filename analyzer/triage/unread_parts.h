// Finds what may hold a failure and could not be read. Each text names its path.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

// Whether cutriage run wrote into this folder, even if its run.json is now lost.
bool was_recorded_in(const std::filesystem::path& folder);
// For such a folder that is not taken for a job.
std::string why_no_summary(const std::filesystem::path& folder);

// Whether a file of this name would hold a log, test results, a recording or an archive.
bool is_named_like_evidence(const std::filesystem::path& file);
// Whether a healthy job may leave a file of this name empty.
bool may_be_empty(const std::filesystem::path& file);

// Whether a reader's note says that it left out a part of its input.
bool tells_of_damage(const std::string& note);

struct UnreadParts {
  std::vector<std::string> damaged;
  // Ranks or jobs with no recorded end. A failure of the job as a whole accounts for these.
  std::vector<std::string> without_end;
};

// `evidence` is what was read from the folder, which is one job's.
UnreadParts unread_parts_of(const std::filesystem::path& job, const Evidence& evidence);

}  // namespace cutriage::analyzer
