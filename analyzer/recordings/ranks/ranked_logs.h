// The events of all logs of a job. Launchers put each rank's output in a file that is named for it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/logs/kept_events.h"

namespace cutriage::analyzer {

class RankedLogs {
 public:
  void add(const std::string& name, std::vector<Event> events) {
    add(name, false, std::move(events));
  }
  void add_empty(const std::string& name) { add(name, true, {}); }

  void move_into(Evidence& evidence);

 private:
  struct WorkerLog {
    int local_rank;
    bool is_empty;
    std::vector<Event> events;
  };

  void add(const std::string& name, bool is_empty, std::vector<Event> events);
  void keep(std::optional<int> rank, bool is_empty, std::vector<Event> events, KeptEvents& kept);
  void keep_workers();

  std::map<int, KeptEvents> attempts_;  // from the files of torchrun's workers
  std::vector<KeptEvents> restarted_;   // from torchrun's own log, before each restart
  KeptEvents others_;
  std::map<int, bool> has_printed_;  // by rank

  // torchrun's files of one node and attempt, which are numbered by local rank.
  std::string workers_folder_;
  int workers_attempt_ = 0;
  std::vector<WorkerLog> workers_;
};

}  // namespace cutriage::analyzer
