// What is said of runs: on standard error while they go on, and in the report.
#pragma once

#include <string>

#include "confirm/run/run.h"

namespace cutriage::confirm {

// "survived: stopped after 48 steps"
std::string outcome_text(const Run& run);

// Prints the text on stderr, wrapped.
void tell(const std::string& text);

// Shows how far one run has come: in place on a terminal, and otherwise once a minute.
class RunStatus {
 public:
  explicit RunStatus(std::string title);
  RunStatus(const RunStatus&) = delete;
  RunStatus& operator=(const RunStatus&) = delete;
  ~RunStatus();

  void show(const Progress& progress, double seconds);

 private:
  std::string title_;
  bool on_terminal_;
  bool is_shown_ = false;
  double next_;  // seconds into the run
};

}  // namespace cutriage::confirm
