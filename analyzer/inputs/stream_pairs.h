// Finds the stdout and the stderr of one job among a sequence of logs, and puts them on one clock.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analyzer/logs/shared_clock.h"

namespace cutriage::analyzer {

// Two logs are a pair if one follows the other, and they are named like job.out and job.err.
class StreamPairs {
 public:
  // Gets every log, in the order in which they were added.
  using Take = std::function<void(const std::string& name, std::vector<Event> events)>;
  explicit StreamPairs(Take take) : take_(std::move(take)) {}

  void add(const std::string& name, TimedLog log);
  // Passes on a log that still waits for its other half.
  void flush();

 private:
  Take take_;
  std::vector<std::string> names_;
  std::vector<TimedLog> logs_;
};

}  // namespace cutriage::analyzer
