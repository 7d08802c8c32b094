#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace cutriage::cli {

// Shows on stderr how far a long read has come, if that is a terminal, and wipes the line at the
// end.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void operator()(const std::string& name, std::uint64_t done, std::uint64_t size);

 private:
  bool on_terminal_;
  bool shown_ = false;
  std::chrono::steady_clock::time_point next_update_;
};

}  // namespace cutriage::cli
