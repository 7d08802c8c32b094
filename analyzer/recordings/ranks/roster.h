// Works out which ranks and hosts took part in a job, and which are missing.
#pragma once

#include <vector>

#include "analyzer/recordings/job_reader.h"

namespace cutriage::analyzer {

// Gives each event and process of one supervisor's folder its rank and host, and lists the ranks.
// Returns how many ranks the whole job has, or 0.
int identify_ranks(const RecordedFolder& folder, Evidence& part);

// A part of a job, whether or not its events were kept.
struct Attendance {
  recording::Placement placement;
  std::string host;
  std::vector<Origin> ranks;
  int rank_count = 0;  // of the whole job, or 0
};

// The ranks and the hosts that have no part.
std::vector<Origin> absent_from(const std::vector<Attendance>& parts);

// Once all is read: adds the ranks that only logs name, and an event for the silent ranks.
void complete_roster(Evidence& evidence);

}  // namespace cutriage::analyzer
